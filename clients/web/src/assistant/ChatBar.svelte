<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { RELAY_URL } from '../address.ts';
  import { copyText } from '../clipboard.ts';
  import { memoryPath } from '../memory/path.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import { legible } from '../ui/markdown.ts';
  import Menu, { when } from '../ui/Menu.svelte';
  import type { Chat } from './chat.svelte.ts';
  import { chatPath } from './path.ts';

  let { chat, workspace, page, listing = $bindable(), open }: { chat: Chat; workspace: Workspace; page: boolean; listing: boolean; open: (id: null) => void } = $props();
  const conversation = $derived(chat.conversation);
  const path = $derived(chatPath(workspace.name, conversation?.id));
  const title = $derived(legible(conversation?.title ?? (chat.loading || chat.lost ? 'Conversations' : 'New conversation')));
  let dialog = $state<'rename' | 'share' | 'delete' | null>(null);
  let name = $state('');
  let opener = $state<HTMLElement>();
  const onclose = (): void => void (dialog = null);

  const groups = $derived([
    [
      ...when(conversation?.mine, { label: 'Rename…', run: () => ((name = title), (dialog = 'rename')) }),
      ...when(conversation?.mine && !conversation.shared && !workspace.private, { label: 'Share with the workspace…', run: () => (dialog = 'share') }),
      ...when(conversation?.mine && conversation.shared, { label: 'Stop sharing', run: () => notices.report(chat.update({ shared: false })) }),
      ...when(conversation?.shared, { label: 'Copy link', run: () => void copyLink() }),
      ...when(!page, { label: 'Open as a page', run: () => router.go(path) }),
    ],
    [{ label: 'Workspace memory', run: () => router.go(memoryPath(workspace.name)) }],
    when(conversation?.mine, { label: 'Delete…', danger: true, run: () => (dialog = 'delete') }),
  ]);

  export function focus(): void {
    opener?.focus();
  }

  async function copyLink(): Promise<void> {
    if (await copyText(RELAY_URL + path)) notices.show({ text: `Link copied. It opens for members of ${workspace.name}.` });
  }

  async function share(): Promise<void> {
    await chat.update({ shared: true });
    notices.show({ text: `Shared with ${workspace.name}.`, action: { label: 'Copy link', run: () => void copyLink() } });
  }
</script>

<div class="row bar">
  <button class="plain title" title="All conversations" aria-expanded={listing} bind:this={opener} onclick={() => (listing = !listing)}>
    <span class="unseen">All conversations. This one:</span><span class="clip">{title}</span><Icon name={listing ? 'up' : 'down'} size={14} />
  </button>
  {#if conversation?.shared}<span class="tag">shared</span>{/if}
  <span class="grow"></span>
  <button class="plain square" aria-label="New conversation" title="New conversation" onclick={() => open(null)}><Icon name="plus" /></button>
  {#if conversation}<Menu label="Conversation menu" icon="more" {groups} />{/if}
</div>

{#if dialog === 'rename'}
  <FormDialog title="Rename the conversation" verb="Rename" disabled={!name.trim()} action={() => chat.update({ title: name })} {onclose}>
    <label>Title<input bind:value={name} required maxlength="200" autocomplete="off" onfocus={(event) => event.currentTarget.select()} /></label>
  </FormDialog>
{:else if dialog === 'share'}
  <FormDialog title="Share with {workspace.name}?" verb="Share" action={share} {onclose}>
    <p>Its members can then read this conversation, and whatever you add to it. Only you can ask in it.</p>
  </FormDialog>
{:else if dialog === 'delete'}
  <FormDialog title="Delete this conversation?" verb="Delete" danger action={() => chat.delete().then(focus)} {onclose}>
    <p>Its questions and answers go for good, with the record of what was sent. What the terminal showed stays in its recording.</p>
  </FormDialog>
{/if}

<style>
  .bar { flex: none; gap: 2px; padding: 4px 10px 4px 6px; border-bottom: 1px solid var(--border); }
  button.title { position: relative; flex: 0 1 auto; min-width: 0; padding: 0 8px; color: var(--text); }
</style>
