<script lang="ts">
  import { isAskedIn } from '@ptyline/client';
  import { hasCode, type Session } from '@ptyline/protocol';
  import { tick, untrack, type Snippet } from 'svelte';
  import { askedInPlace, requestId } from '../assistant/in-place.ts';
  import TerminalFiles from '../files/TerminalFiles.svelte';
  import { uploadsOf } from '../files/uploads.ts';
  import Lazy from '../frame/Lazy.svelte';
  import { sidePanel } from '../frame/panels.svelte.ts';
  import { device } from '../phone/device.svelte.ts';
  import KeyBar from '../phone/KeyBar.svelte';
  import TouchLayer from '../phone/TouchLayer.svelte';
  import Admissions from '../sharing/Admissions.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import { theme } from '../state/theme.svelte.ts';
  import { isEditing, shortcutOf } from '../terminal/shortcuts.ts';
  import Approvals from './Approvals.svelte';
  import { Attachment } from './attachment.svelte.ts';
  import Condition from './Condition.svelte';
  import ControlBar from './ControlBar.svelte';
  import Dropped from './Dropped.svelte';
  import ExitBar from './ExitBar.svelte';
  import FindBar from './FindBar.svelte';
  import Presence from './Presence.svelte';
  import RequestCard from './RequestCard.svelte';
  import SessionMenu from './SessionMenu.svelte';
  import StatusLine from './StatusLine.svelte';

  interface Props {
    /** It never changes: key the pane by it. */
    id: string;
    /** The start of the bar, which should grow to fill it. */
    heading: Snippet<[session: Session | undefined]>;
    /** The end of the bar. */
    actions?: Snippet;
    /** Of several panes, only the active one takes shortcuts. */
    active?: boolean;
    /** Opening it takes no lease, and so changes no size. */
    watching?: boolean;
    /** False where several panes share one key bar. */
    keyBar?: boolean;
    /** Narrower than this, in CSS pixels, it shows what a phone would. More `actions` need more. */
    narrowBelow?: number;
    /** A restart has made a new session under this one's host and name. */
    onrestart?: (id: string) => void;
  }

  /** Narrower than this, in CSS pixels, a pane leaves its spare buttons to the menu. */
  const SNUG = 760;
  /** Narrower than this, it leaves out who is here, so that who has control still fits. */
  const TIGHT = 360;
  /** Narrower than this, its bar has only the name and the menu. */
  const SLIVER = 280;
  const loadRewind = () => import('./Rewind.svelte');
  const loadUploads = () => import('../files/Uploads.svelte');

  /** One session's bar, terminal, cards and status line. It needs a `Relay` in its context, which may be a guest's. */
  let { id, heading, actions, active = true, watching = false, keyBar = true, narrowBelow = 560, onrestart }: Props = $props();
  const relay = useRelay();
  const uploads = uploadsOf(relay);
  let attachment = $state.raw<Attachment>();
  let root = $state<HTMLElement>();
  let width = $state(Infinity);
  let rewound = $state(false);
  let left = sidePanel.left;
  let findBar = $state<{ focus(): void }>();

  const session = $derived(attachment?.session ?? relay.sessions.items.find((listed) => listed.id === id));
  const view = $derived(attachment?.state);
  const live = $derived(view?.status === 'live' && session?.alive);
  const askers = $derived(live && session ? relay.askers(session).filter((asker) => !askedInPlace.has(requestId(session, asker))) : []);
  const approvals = $derived(relay.pending.filter((approval) => (session ? isAskedIn(approval, session) : approval.sessionId === id) && !askedInPlace.has(approval.id)));
  const acted = (): void => attachment?.focus();

  function attach(element: HTMLElement): () => void {
    const made = (attachment = untrack(() => new Attachment(relay, id, element, { watching, focus: active })));
    return () => made.dispose();
  }

  export function attached(): Attachment | undefined {
    return attachment;
  }

  $effect(() => attachment?.paint(theme.scheme));

  // A touch that makes a pane active may be a scroll, which must not raise the keyboard. Keys must not go to another pane.
  $effect(() => {
    if (!active) return;
    const focused = document.activeElement?.closest('.pane');
    untrack(() => focused !== root && (focused || !device.touch) && attachment?.focus());
  });

  $effect(() => {
    if (!sidePanel.open || sidePanel.left !== left) untrack(() => active && !device.touch && attachment?.focus());
    left = sidePanel.left;
  });

  $effect(() => {
    if (view?.status !== 'closed' || !hasCode(view.error, 'session_ended', 'not_found')) return;
    const successor = relay.sessions.items.find((other) => other.id !== id && other.hostId === session?.hostId && other.name === session.name);
    if (successor) onrestart?.(successor.id);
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
    const shortcut = active ? shortcutOf(event) : null;
    if (shortcut === 'find') find();
    else if (shortcut === 'leave' && !isEditing(event)) root?.querySelector('button')?.focus();
    else if (shortcut === 'copy' && event.target instanceof HTMLTextAreaElement && !rewound) void attachment?.copy();
    else return;
    event.preventDefault();
  }
</script>

<svelte:window {onkeydown} />

<div class={['pane', { snug: width < SNUG, narrow: width < narrowBelow, tight: width < TIGHT, sliver: width < SLIVER }]} bind:this={root} bind:clientWidth={width}>
  <header class="row">
    {@render heading(session)}
    {#if attachment && session && view?.status !== 'closed'}
      {#if live}
        <Presence {session} />
        <ControlBar {session} control={attachment.control} />
      {:else if !session.alive}
        <ExitBar {session} />
      {/if}
      <SessionMenu {active} {session} {attachment} {find} rewind={() => (rewound = true)} />
    {/if}
    {@render actions?.()}
  </header>

  <!-- Everything here floats over the terminal, since taking room from it would resize the session. -->
  <div class="stage">
    <div class={['terminal-box', { blank: !attachment?.drawn, stale: view?.status === 'interrupted' || view?.status === 'closed' }]} inert={rewound} {@attach attach}></div>
    {#if rewound}
      <div class="cover"><Lazy load={loadRewind} what="the player">{#snippet children(Rewind)}<Rewind {id} {rejoin} />{/snippet}</Lazy></div>
    {/if}
    {#if attachment}
      {#if !rewound && view?.status !== 'closed'}<TouchLayer {attachment} />{/if}
      <div class={['corner', { rewound }]}>
        {#if attachment.search.open}<FindBar search={attachment.search} bind:this={findBar} />{/if}
        {#if session}
          {#each askers as asker (asker.id)}<div class="floating request"><RequestCard {session} {asker} {acted} /></div>{/each}
        {/if}
        {#if live && session}<Admissions {session} {acted} />{/if}
        {#if approvals.length > 0}<Approvals {approvals} {acted} />{/if}
        {#if active && uploads.size > 0 && sidePanel.open?.id !== 'files'}
          {#await loadUploads() then { default: Uploads }}<div class="floating uploads"><Uploads {acted} /></div>{/await}
        {/if}
      </div>
      {#if session}<TerminalFiles {session} {attachment} />{/if}
      <Condition {id} {session} {attachment} />
    {/if}
  </div>
  {#if session?.ssh?.dropped && !session.ssh.run && view?.status !== 'closed'}<Dropped ssh={session.ssh} {acted} />{/if}
  <StatusLine {session} {attachment} />
  {#if keyBar && device.touch && session?.can.control !== false}<KeyBar {attachment} />{/if}
</div>

<style>
  .pane { display: flex; flex: 1; flex-direction: column; min-width: 0; min-height: 0; }
  .snug :global(.spare), .narrow :global(.wide-only) { display: none !important; }
  .pane.narrow :global(.narrow-only) { display: block; }
  .tight :global(.faces), .sliver header > :global(:not(.heading, .menu, dialog)) { display: none; }
  header { flex: none; height: var(--pane-bar, var(--bar)); padding: 0 10px 0 8px; border-bottom: 1px solid var(--border); }
  .cover { position: absolute; inset: 0; display: flex; background: var(--surface); }
  .stage { position: relative; flex: 1; min-height: 0; overflow: clip; }
  .corner { position: absolute; inset: 10px 14px; display: flex; flex-direction: column; align-items: end; gap: 8px; pointer-events: none; }
  .corner.rewound { top: 52px; }
  .corner > :global(*) { max-width: 100%; pointer-events: auto; }
  .uploads { width: 320px; }
  .request { border-color: var(--accent); }
</style>
