<script lang="ts">
  import type { Hit, RecordingSummary } from '@ptyline/protocol';
  import { describeClock } from '@ptyline/recording';
  import HitLine from '../recordings/HitLine.svelte';
  import { hitsOf } from '../recordings/hits.ts';
  import SearchField from '../recordings/SearchField.svelte';
  import { Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import Results from '../ui/Results.svelte';
  import type { Review } from './review.svelte.ts';

  let { review, summary, onclose }: { review: Review; summary: RecordingSummary; onclose: () => void } = $props();
  const relay = useRelay();
  const recording = $derived(summary.id);
  const generation = $derived(summary.generation);
  let asked = $state.raw({ text: '' });
  let chosen = $state.raw<Hit>();
  const hits = new Paged(relay, () => (void generation, asked.text ? hitsOf(relay, { ...asked, recording }) : null));

  function go(hit: Hit): void {
    chosen = hit;
    void review.playback?.go({ cursor: hit.cursor, time: Date.parse(hit.at), text: asked.text });
  }
</script>

<div class="row tools" role="search">
  <div class="grow"><SearchField text={asked.text} label="Text in this recording" search={(text) => (asked = { text })} /></div>
  <button class="plain square" aria-label="Back to the timeline" title="Back to the timeline (Esc)" onclick={onclose}><Icon name="close" /></button>
</div>
<div class="found stack">
  {#if asked.text}
    <Results paged={hits}>
      <ol aria-label="Matches">
        {#each hits.items as hit, index (index)}
          <li>
            <button class="plain" aria-current={hit === chosen || undefined} onclick={() => go(hit)}>
              <time datetime={hit.at}>{describeClock(Date.parse(hit.at) - Date.parse(summary.startedAt))}</time>
              <span class="grow"><HitLine {hit} text={asked.text} /></span>
            </button>
          </li>
        {/each}
      </ol>
      {#snippet empty()}<p class="hint">Nothing in this recording matches.</p>{/snippet}
    </Results>
  {:else}
    <p class="hint">Any part of a line of output or of a command, in any case. The newest matches come first.</p>
  {/if}
</div>

<style>
  .tools { flex: none; gap: 4px; padding: 7px 4px 7px 12px; border-bottom: 1px solid var(--border); }
  .found { flex: 1; align-content: start; min-height: 0; padding-bottom: 12px; overflow-y: auto; }
  ol { margin: 0; padding: 0; list-style: none; }
  li button { display: flex; align-items: baseline; gap: 8px; width: 100%; height: auto; padding: 7px 10px 7px 0; border: 0; border-radius: 0; color: var(--text); font-weight: 400; text-align: left; outline-offset: -2px; }
  li button[aria-current] { background: var(--accent-soft); box-shadow: inset 2px 0 var(--accent); }
  time { flex: none; width: var(--clock); color: var(--muted); font-size: 12px; font-variant-numeric: tabular-nums; text-align: right; }
  p { padding: 12px; }
</style>
