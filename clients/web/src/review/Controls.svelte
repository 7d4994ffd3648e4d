<script lang="ts">
  import { describeClock, SPEEDS } from '@ptyline/recording';
  import { href, reviewPath } from '../address.ts';
  import { copyText } from '../clipboard.ts';
  import { notices } from '../state/notices.svelte.ts';
  import Dialog from '../ui/Dialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { isForPlayer, KEYS, press } from './keys.ts';
  import type { Playback } from './playback.svelte.ts';
  import type { Review } from './review.svelte.ts';
  import SeekBar from './SeekBar.svelte';

  let { id, review, playback }: { id: string; review: Review; playback: Playback } = $props();
  const { start, end, time, playing } = $derived(playback);
  let listingKeys = $state(false);

  async function copyLink(): Promise<void> {
    const copied = await copyText(location.origin + href(reviewPath(id, playback.moment)));
    notices.show(copied ? { text: `Link to ${describeClock(time - start)} copied. It opens for members of this workspace.` } : { text: 'The browser did not allow copying.', tone: 'error' });
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === '?' && isForPlayer(event)) listingKeys = true;
    else press(event, review);
  }
</script>

<svelte:window {onkeydown} />

<div class="controls" role="group" aria-label="Player">
  <SeekBar {playback} timeline={review.timeline} />
  <div class="row">
    <button class="primary square" aria-label={playing ? 'Pause' : 'Play'} title="{playing ? 'Pause' : 'Play'} (Space)" onclick={() => playback.toggle()}>
      <Icon name={playing ? 'pause' : 'play'} />
    </button>
    <span class="clock" role="timer" aria-label="Time">{describeClock(time - start)} <span class="muted length">/ {describeClock(end - start)}</span></span>
    <span class="grow clip hint"><span class="wide-only"><Stamp time={new Date(time).toISOString()} /></span></span>
    <label class="check" title="Skip idle time (i)"><input type="checkbox" bind:checked={() => playback.skipIdle, (skip) => Object.assign(playback, { skipIdle: skip })} />Skip idle</label>
    <select aria-label="Speed" bind:value={() => playback.speed, (speed) => Object.assign(playback, { speed })}>
      {#each SPEEDS as speed (speed)}<option value={speed}>{speed}×</option>{/each}
    </select>
    <button class="plain square" aria-label="Full-size text" title="Full-size text (z)" aria-pressed={playback.enlarged} onclick={() => Object.assign(playback, { enlarged: !playback.enlarged })}><Icon name="enlarge" /></button>
    <button class="plain square" aria-label="Copy a link to this moment" title="Copy a link to this moment" onclick={copyLink}><Icon name="link" /></button>
    <button class="plain square wide-only" aria-label="Keys" title="Keys (?)" onclick={() => (listingKeys = true)}><Icon name="keyboard" /></button>
  </div>
</div>

{#snippet keys(close: () => void)}
  <dl>
    {#each KEYS as [key, effect] (key)}<dt><kbd class="mono">{key}</kbd></dt><dd>{effect}</dd>{/each}
  </dl>
  <footer><button onclick={close}>Close</button></footer>
{/snippet}

{#if listingKeys}<Dialog title="The player's keys" onclose={() => (listingKeys = false)} children={keys} />{/if}

<style>
  .controls { flex: none; padding: 4px 10px 8px; border-top: 1px solid var(--border); background: var(--panel); }
  .clock { flex: none; font-size: 13px; font-variant-numeric: tabular-nums; }
  .check { flex: none; gap: 6px; }
  select { flex: none; height: var(--control); padding: 0 4px; }
  @media (max-width: 440px) { .row { gap: 4px; } .length { display: block; font-size: 11px; line-height: 1; } }
  dl { display: grid; grid-template-columns: auto 1fr; gap: 6px 24px; margin: 0; }
  dd { margin: 0; color: var(--muted); }
  footer { margin-top: 18px; text-align: right; }
</style>
