<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { href } from '../address.ts';
  import Offline from '../frame/Offline.svelte';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { Chat } from './chat.svelte.ts';
  import ChatBar from './ChatBar.svelte';
  import Composer from './Composer.svelte';
  import Conversations from './Conversations.svelte';
  import Narration from './Narration.svelte';
  import { chatPath } from './path.ts';
  import { Scrolling } from './scrolling.svelte.ts';
  import Thread from './Thread.svelte';
  import Unavailable from './Unavailable.svelte';

  /** Neither `workspace` nor `session` changes: key it by them. The address of a `page` names its conversation. */
  let { workspace, session, page = false }: { workspace: Workspace; session?: string | undefined; page?: boolean } = $props();
  const relay = useRelay();
  const chat = untrack(() => new Chat(relay, workspace.id, session));
  const scrolling = new Scrolling();
  const chosen = $derived(chat.draft.now.conversation);
  const topic = $derived(chat.draft.now.topic);
  const conversation = $derived(chat.conversation);
  const unavailable = $derived(chat.status.value !== undefined && !chat.status.ready);
  const writable = $derived(!unavailable && conversation?.mine !== false);
  let listing = $state(false);
  let placed: typeof topic = null;
  let composer = $state<{ focus(): void }>();
  let bar = $state<{ focus(): void }>();

  $effect.pre(() => {
    const linked = page && router.param('conversation');
    if (linked) untrack(() => linked !== chosen && chat.open(linked));
  });
  $effect(() => {
    if (page) history.replaceState(null, '', href(chatPath(workspace.name, chosen ?? undefined)));
  });

  // A selection or a failure starts in a conversation of the person's own about this terminal. They may then choose another.
  $effect(() => {
    if (!topic || topic === placed || chat.loading) return;
    [placed, listing] = [topic, false];
    if (conversation && !(conversation.mine && conversation.session?.id === session)) untrack(() => chat.open(null));
  });

  // The composer goes when it turns out that nothing can be asked, and the keyboard must not go with it.
  $effect.pre(() => {
    if (!writable && document.activeElement?.closest('.composer')) untrack(() => (sidePanel.element ?? bar)?.focus());
  });

  function open(id: string | null): void {
    if (id !== chosen) chat.open(id);
    listing = false;
    scrolling.follow();
    bar?.focus();
    if (id === null) setTimeout(() => composer?.focus());
  }
</script>

<ChatBar {chat} {workspace} {page} {open} bind:listing bind:this={bar} />
<Offline />
{#if chat.status.error}<Problem text={chat.status.error} retry={() => chat.status.refresh()} />{/if}
{#if listing}
  <Conversations {chat} {open} />
{:else}
  {#if chat.thread}
    {#key chat.thread.conversation.id}<Thread {chat} thread={chat.thread} {scrolling} acted={() => composer?.focus()} />{/key}
  {:else if chat.loading || !(chat.status.value ?? chat.status.error)}
    <Waiting text={relay.online ? 'Loading…' : 'Waiting for the relay…'} />
  {:else}
    <div class="blank">
      {#if chat.lost}
        <Empty icon="chat" title="This conversation cannot be read"><p role="alert">{chat.lost}</p></Empty>
      {:else if unavailable}
        <Empty icon="chat" title={chat.status.value?.configured ? 'The assistant is turned off' : 'The assistant is not set up'}><Unavailable {chat} {workspace} /></Empty>
      {:else}
        <Empty icon="chat" title={session ? 'Ask about this terminal' : 'Ask the assistant'}>
          <p>{session ? 'It sees the screen and the recent commands, with secrets masked.' : 'It sees no terminal from here. Open it beside one to ask about that.'}</p>
          <p>At a prompt, you can also type <code># why did that fail</code></p>
        </Empty>
      {/if}
    </div>
  {/if}
  {#if conversation && !conversation.mine}
    <footer class="row hint"><span class="grow">{conversation.owner.name} shared this. Only they can ask in it.</span><button onclick={() => open(null)}>Start your own</button></footer>
  {:else if writable}
    <Composer {chat} {page} sent={() => scrolling.follow()} bind:this={composer} />
  {:else if conversation}
    <footer class="hint"><Unavailable {chat} {workspace} /></footer>
  {/if}
{/if}
<Narration last={chat.thread?.turns.at(-1)} />

<style>
  .blank { display: flex; flex: 1; min-height: 0; overflow-y: auto; }
  code { color: var(--text); white-space: nowrap; }
  footer { flex: none; padding: 10px 14px; border-top: 1px solid var(--border); }
</style>
