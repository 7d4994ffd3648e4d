<script lang="ts">
  import { describeClock } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import { isCommand, itemAt } from './items.ts';
  import { marksOf, PLACES } from './marks.ts';
  import type { Playback } from './playback.svelte.ts';
  import type { Timeline } from './timeline.svelte.ts';

  let { playback, timeline }: { playback: Playback; timeline: Timeline } = $props();
  const { start, end, time } = $derived(playback);
  const length = $derived(Math.max(1, Math.ceil(end - start)));
  const marks = $derived(marksOf(timeline.items, start, end));
  /** Where the pointer is, as a share of the bar. */
  let pointed = $state<number | null>(null);
  const near = $derived(pointed === null ? undefined : itemAt(timeline.commands, start + (pointed + 0.004) * length));

  function onpointermove({ currentTarget, clientX, pointerType }: PointerEvent & { currentTarget: Element }): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    pointed = pointerType === 'mouse' ? Math.max(0, Math.min(1, (clientX - left - 7) / (width - 14))) : null;
  }
</script>

<div class="bar">
  <div class="track">
    <span class="played" style:width="{(100 * (time - start)) / length}%"></span>
    <svg viewBox="0 0 {PLACES} 1" preserveAspectRatio="none" aria-hidden="true">
      <path class="gaps" d={marks.gaps} /><path class="commands" d={marks.commands} /><path class="failures" d={marks.failures} />
    </svg>
  </div>
  <input
    type="range" aria-label="Position" aria-valuetext="{describeClock(time - start)} of {describeClock(length)}" min="0" max={length} value={Math.round(time - start)}
    oninput={({ currentTarget }) => playback.go({ time: start + currentTarget.valueAsNumber })} {onpointermove} onpointerleave={() => (pointed = null)}
  />
  {#if pointed !== null}
    <span class="floating clip" style:left="{pointed * 100}%" style:translate="{pointed * -100}%" aria-hidden="true">
      {describeClock(pointed * length)}
      {#if near && isCommand(near)}<code>{printable(near.command.slice(0, 80))}</code>{/if}
    </span>
  {/if}
</div>

<style>
  .bar { position: relative; height: 26px; }
  .track { position: absolute; inset: 14px 7px 8px; border-radius: 2px; background: var(--border-strong); }
  .played { display: block; height: 100%; border-radius: 2px; background: var(--accent); }
  svg { position: absolute; bottom: 7px; left: 0; width: 100%; height: 7px; overflow: visible; }
  path { vector-effect: non-scaling-stroke; }
  .commands { stroke: var(--muted); stroke-width: 1.5; opacity: 0.75; }
  .failures { stroke: var(--bad); stroke-width: 3; }
  .gaps { fill: var(--warn); transform: translateY(1.43px) scaleY(0.57); }
  input { position: absolute; inset: 6px 0 0; width: 100%; height: 20px; margin: 0; padding: 0; border: 0; background: none; appearance: none; cursor: pointer; }
  input::-webkit-slider-thumb { width: 14px; height: 14px; border: 2px solid var(--surface); border-radius: 50%; background: var(--accent); appearance: none; }
  input::-moz-range-thumb { box-sizing: border-box; width: 14px; height: 14px; border: 2px solid var(--surface); border-radius: 50%; background: var(--accent); }
  .floating { position: absolute; bottom: 100%; max-width: min(100%, 360px); padding: 3px 8px; font-size: 12px; font-variant-numeric: tabular-nums; pointer-events: none; animation: none; }
  code { margin-left: 6px; color: var(--muted); }
  @media (pointer: coarse) {
    input { top: -1px; height: 34px; }
  }
</style>
