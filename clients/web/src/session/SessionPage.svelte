<script lang="ts">
  import { hasCode } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { tick, untrack } from 'svelte';
  import { sessionPath } from '../address.ts';
  import Bar from '../frame/Bar.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { theme } from '../state/theme.svelte.ts';
  import { shortcutOf } from '../terminal/shortcuts.ts';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import Approvals from './Approvals.svelte';
  import { Attachment } from './attachment.svelte.ts';
  import Condition from './Condition.svelte';
  import ControlBar from './ControlBar.svelte';
  import ExitBar from './ExitBar.svelte';
  import FindBar from './FindBar.svelte';
  import Presence from './Presence.svelte';
  import RequestCard from './RequestCard.svelte';
  import Rewind from './Rewind.svelte';
  import SessionMenu from './SessionMenu.svelte';
  import StatusLine from './StatusLine.svelte';

  let { id }: { id: string } = $props();
  const relay = useRelay();
  let attachment = $state.raw<Attachment>();
  let rewound = $state(false);
  let findBar = $state<{ focus(): void }>();

  const session = $derived(attachment?.session ?? relay.sessions.items.find((listed) => listed.id === id));
  const view = $derived(attachment?.state);
  const live = $derived(view?.status === 'live' && session?.alive);
  const askers = $derived(live && session ? relay.askers(session) : []);
  const approvals = $derived(relay.pending.filter(({ sessionId }) => sessionId === id));
  const waiting = $derived(relay.waiting + askers.filter(({ kind }) => kind !== 'agent').length);
  const acted = (): void => attachment?.focus();

  function attach(element: HTMLElement): () => void {
    const made = (attachment = untrack(() => new Attachment(relay, id, element)));
    return () => made.dispose();
  }

  $effect(() => attachment?.paint(theme.scheme));

  // A restart is a new session under the old host and name.
  $effect(() => {
    if (view?.status !== 'closed' || !hasCode(view.error, 'session_ended', 'not_found')) return;
    const successor = relay.sessions.items.find((other) => other.id !== id && other.hostId === session?.hostId && other.name === session.name);
    if (successor) router.replace(sessionPath(successor.id));
  });

  async function rejoin(): Promise<void> {
    rewound = false;
    await tick();
    attachment?.focus();
  }

  function find(): void {
    rewound = false;
    if (attachment) attachment.search.open = true;
    findBar?.focus();
  }

  /** Pasting is left to the browser, which then needs no permission to read the clipboard. */
  function onkeydown(event: KeyboardEvent): void {
    const shortcut = shortcutOf(event);
    if (shortcut === 'find') find();
    else if (shortcut === 'copy' && event.target instanceof HTMLTextAreaElement && !rewound) void attachment?.copy();
    else return;
    event.preventDefault();
  }
</script>

<svelte:head><title>{describeTab(session?.name ?? 'Session', waiting)}</title></svelte:head>
<svelte:window {onkeydown} />

<Bar>
  <div class="heading row grow">
    <h1 class="clip">{session?.name ?? 'Session'}</h1>
    {#if session}
      <span class="tag wide-only">{describeWorkspace(session.workspace, relay.me.name)}</span>
      <span class="hint clip grow wide-only">{printable(session.title)}</span>
    {/if}
  </div>
  {#if attachment && session && view?.status !== 'closed'}
    {#if live}
      <Presence {session} />
      <ControlBar {session} control={attachment.control} />
    {:else if !session.alive}
      <ExitBar {session} />
    {/if}
    <SessionMenu {session} {attachment} {find} rewind={() => (rewound = true)} />
  {/if}
</Bar>

<!-- Everything here floats over the terminal, since taking room from it would resize the session. -->
<div class="stage">
  <div class={['terminal-box', { blank: !attachment?.drawn, stale: view?.status === 'interrupted' || view?.status === 'closed' }]} inert={rewound} {@attach attach}></div>
  {#if rewound}<Rewind {id} {rejoin} />{/if}
  {#if attachment}
    <div class={['corner', { rewound }]}>
      {#if attachment.search.open}<FindBar search={attachment.search} bind:this={findBar} />{/if}
      {#if session}
        {#each askers as asker (asker.id)}<div class="floating request"><RequestCard {session} {asker} {acted} /></div>{/each}
      {/if}
      {#if approvals.length > 0}<Approvals {approvals} {acted} />{/if}
    </div>
    <Condition {id} {session} {attachment} />
  {/if}
</div>
<StatusLine {session} {attachment} />

<style>
  .heading { gap: 10px; }
  .stage { position: relative; flex: 1; min-height: 0; overflow: clip; }
  .corner { position: absolute; inset: 10px 14px; display: flex; flex-direction: column; align-items: end; gap: 8px; pointer-events: none; }
  .corner.rewound { top: 52px; }
  .corner > :global(*) { max-width: 100%; pointer-events: auto; }
  .request { border-color: var(--accent); }
</style>
