<script lang="ts">
  import { untrack } from 'svelte';
  import { href, reviewPath } from '../address.ts';
  import PlayerPane from '../review/PlayerPane.svelte';
  import { Review } from '../review/review.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';

  /** It covers the live terminal, whose view stays attached and keeps its control and its size. */
  let { id, rejoin }: { id: string; rejoin: () => void } = $props();
  const review = new Review(useRelay(), untrack(() => id));
  const playback = $derived(review.playback);

  $effect(() => {
    if (!playback) return;
    untrack(() => void playback.go({ time: playback.end }));
    playback.projector.terminal.focus();
  });

  function onkeydown({ key, defaultPrevented }: KeyboardEvent): void {
    if (key === 'Escape' && !defaultPrevented && !document.querySelector('dialog')) rejoin();
  }
</script>

<svelte:window {onkeydown} />

<div class="rewind">
  <div class="row banner">
    <Icon name="rewind" />
    <p class="grow clip" role="status"><strong>Rewound.</strong> <span class="wide-only">The session goes on, and gets none of your keys.</span></p>
    <a class="button" href={href(reviewPath(id, playback?.moment))}>Open the review</a>
    <button class="primary" title="Rejoin (Esc)" onclick={rejoin}>Rejoin</button>
  </div>
  {#if review.summary.error}<Problem text={review.summary.error.message} retry={() => review.summary.refresh()} />{/if}
  {#if review.summary.value}<PlayerPane {id} {review} />{:else if !review.summary.error}<Waiting text="Loading…" />{/if}
</div>

<style>
  .rewind { position: absolute; inset: 0; display: flex; flex-direction: column; background: var(--surface); }
  .banner { flex: none; padding: 6px 10px 6px 14px; background: var(--accent-soft); font-size: 13px; }
</style>
