<script lang="ts">
  import { describeDuration, describeGap } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import { boxFor } from '../terminal/fit.ts';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Controls from './Controls.svelte';
  import type { Review } from './review.svelte.ts';

  let { id, review }: { id: string; review: Review } = $props();
  const playback = $derived(review.playback);
  const screen = $derived(playback?.enlarged ? playback.screen : undefined);
  const box = $derived(screen && boxFor(screen));
  /** CSS pixels from the top of the screen to the foot of the row that matters. */
  const foot = $derived(screen && box ? (box.height * (screen.row + 1)) / screen.rows : 0);

  function follow(view: HTMLElement): void {
    const margin = view.clientHeight / 6;
    if (foot < view.scrollTop + margin || foot > view.scrollTop + view.clientHeight - margin) view.scrollTop = foot + margin - view.clientHeight;
  }
</script>

<section aria-label="Recording" aria-busy={!playback?.drawn || playback.seeking}>
  <div class="stage">
    <div class={['view', { enlarged: box }]} {@attach follow}>
      <div
        class={['terminal-box', { blank: !playback?.drawn, stale: playback?.gap || playback?.error }]} {@attach review.project}
        style:width={box && `${box.width}px`} style:height={box && `${box.height}px`}
      ></div>
    </div>
    <div class="over">
      {#if playback?.error}
        <Problem text={playback.error} retry={() => playback.resume()} />
      {:else if !playback?.drawn || playback.seeking}
        <Waiting text={playback?.drawn ? 'Seeking…' : 'Loading…'} />
      {:else if playback.gap}
        {const gap = $derived(playback.gap)}
        <p class="floating" role="status" aria-label="Gap"><strong>{printable(describeGap(gap))}</strong> · {describeDuration(gap.to.time - gap.time)}</p>
      {/if}
    </div>
  </div>
  {#if playback}<Controls {id} {review} {playback} />{/if}
</section>

<style>
  section { display: flex; flex: 1; flex-direction: column; min-width: 0; min-height: 0; }
  .stage { position: relative; flex: 1; min-height: 0; overflow: clip; }
  .view { position: absolute; inset: 0; }
  .enlarged { overflow: auto; }
  /* xterm.js would take a swipe for its scrollback. */
  @media (pointer: coarse) { .enlarged .terminal-box { pointer-events: none; } }
  .over { position: absolute; inset: 14px; display: grid; place-items: center; pointer-events: none; }
  .over :global(button) { pointer-events: auto; }
  .floating { padding: 10px 14px; border-color: var(--warn); color: var(--warn); overflow-wrap: anywhere; }
</style>
