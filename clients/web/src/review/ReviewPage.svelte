<script lang="ts">
  import { hasCode } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { href, reviewPath, sessionPath } from '../address.ts';
  import { statusOf } from '../assistant/status.ts';
  import Bar from '../frame/Bar.svelte';
  import Lazy from '../frame/Lazy.svelte';
  import Offline from '../frame/Offline.svelte';
  import { takeSought } from '../recordings/hits.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { describeRecording, describeTab, describeWorkspace } from '../wording.ts';
  import { Drafting } from './draft/drafting.svelte.ts';
  import FindPane from './FindPane.svelte';
  import { isForPlayer } from './keys.ts';
  import { linkedSpot } from './link.ts';
  import PlayerPane from './PlayerPane.svelte';
  import { Review } from './review.svelte.ts';
  import ReviewMenu from './ReviewMenu.svelte';
  import Summary from './Summary.svelte';
  import TimelinePane from './TimelinePane.svelte';

  /** Browsers limit how often a page may change its address. */
  const ADDRESS_MS = 400;

  let { id }: { id: string } = $props();
  const relay = useRelay();
  const review = new Review(relay, untrack(() => id));
  const error = $derived(review.summary.error);
  const gone = $derived(hasCode(error, 'not_found', 'forbidden'));
  const summary = $derived(gone ? undefined : review.summary.value);
  const playback = $derived(review.playback);
  const hours = $derived(summary ? (Date.parse(summary.endedAt) - Date.parse(summary.startedAt)) / 3_600_000 : 0);
  const drafting = new Drafting(relay.client, untrack(() => id));
  const generation = $derived(summary?.generation);
  const workspace = $derived(relay.workspaces.items.find(({ name }) => name === summary?.workspace)?.id);
  const assisted = $derived(workspace !== undefined && statusOf(relay, workspace).ready);
  let pane = $state<'timeline' | 'find' | 'draft'>('timeline');
  const showTimeline = (): void => void (pane = 'timeline');
  const loadDraftPane = () => import('./draft/DraftPane.svelte');

  // A draft may hold what has since been erased.
  $effect(() => (void generation, () => drafting.clear()));

  $effect(() => {
    void router.place;
    if (!playback) return;
    untrack(() => {
      const spot = linkedSpot(playback.start);
      void (spot ? playback.go({ ...spot, text: takeSought(relay, id) }) : playback.showLast());
    });
  });

  // The address follows a player that stands still, so that a reload and the Back button return to it.
  $effect(() => {
    if (!playback?.moved || playback.playing || playback.seeking || playback.error) return;
    const address = href(reviewPath(id, playback.moment));
    const timer = setTimeout(() => history.replaceState(null, '', address), ADDRESS_MS);
    return () => clearTimeout(timer);
  });

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'Escape' && !document.querySelector('dialog')) showTimeline();
    if (event.key !== '/' || !isForPlayer(event)) return;
    event.preventDefault();
    pane = 'find';
  }

  function summarise(): void {
    pane = pane === 'draft' ? 'timeline' : 'draft';
    if (pane === 'draft' && drafting.status === 'none') void drafting.start();
  }
</script>

<svelte:head><title>{describeTab(summary ? `Review of ${summary.name}` : 'Review', relay.waiting)}</title></svelte:head>
<svelte:window {onkeydown} />

<Bar>
  <div class="heading row grow">
    <h1 class="clip">{summary?.name ?? 'Review'}</h1>
    {#if summary}
      {const { text, tone } = $derived(describeRecording(summary))}
      <span class="tag wide-only">{describeWorkspace(summary.workspace, relay.me.name)}</span>
      <span class={['row hint state', { 'wide-only': summary.state === 'ended' }]} role="status" aria-label="State"><Dot {tone} /><span class="clip">{text}</span></span>
      {#if summary.host}<span class="hint clip wide-only">{summary.host}</span>{/if}
    {/if}
  </div>
  {#if summary}
    {#if summary.state === 'live'}<a class="button" href={href(sessionPath(id))}>Join live</a>{/if}
    {#if assisted}
      <button aria-label="Summarise" title="Have the assistant's model draft what happened" aria-expanded={pane === 'draft'} disabled={!relay.online && drafting.status === 'none'} onclick={summarise}><Icon name="agent" /><span class="wide-only">Summarise</span></button>
    {/if}
    <ReviewMenu {summary} {review} />
  {/if}
</Bar>
<Offline />
{#if error && !gone}<Problem text={error.message} retry={() => review.summary.refresh()} />{/if}

{#if summary}
  {#if summary.state === 'offline'}<p class="caution" role="status">{summary.host} is offline. This is what it had uploaded, and it may have more.</p>{/if}
  <Summary {summary} {review} />
  <div class="room">
    <div class="panes">
      <PlayerPane {id} {review} />
      <aside aria-label="What happened" style:--clock="{hours >= 10 ? 64 : hours >= 1 ? 56 : 44}px">
        {#if pane === 'find'}
          <FindPane {review} {summary} onclose={showTimeline} />
        {:else if pane === 'draft'}
          <Lazy load={loadDraftPane} what="the summary">{#snippet children(DraftPane)}<DraftPane {drafting} {review} {summary} onclose={showTimeline} />{/snippet}</Lazy>
        {:else}
          <TimelinePane {review} {summary} find={() => (pane = 'find')} />
        {/if}
      </aside>
    </div>
  </div>
{:else if gone}
  <Empty icon="recording" title="There is no recording to show">
    <p role="alert">{error?.message}</p>
    <div class="row"><a class="button" href={href('/recordings')}>All recordings</a><a class="button" href={href(`/audit?session=${id}`)}>Audit log</a></div>
  </Empty>
{:else if !error}
  <Waiting text="Loading…" />
{/if}

<style>
  .heading { gap: 10px; }
  .state { gap: 6px; }
  .caution { padding: 8px 16px; border-radius: 0; }
  .room { flex: 1; min-height: 0; overflow-y: auto; container-type: inline-size; }
  .panes { display: grid; grid-template: minmax(0, 1fr) / minmax(0, 1fr) clamp(340px, 34%, 520px); height: 100%; }
  aside { display: flex; flex-direction: column; min-width: 0; min-height: 0; border-left: 1px solid var(--border); }
  @container (max-width: 800px) {
    .panes { grid-template: minmax(240px, 1fr) minmax(220px, 1fr) / minmax(0, 1fr); }
    aside { border-top: 1px solid var(--border); border-left: 0; }
  }
</style>
