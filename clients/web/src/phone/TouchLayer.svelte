<script lang="ts">
  import { askAboutSelection, canAsk } from '../assistant/asking.ts';
  import { canQuote, quote } from '../notes/quote.ts';
  import type { Attachment } from '../session/attachment.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import { device } from './device.svelte.ts';
  import { keepFocus } from './pressing.ts';
  import { viewport } from './viewport.svelte.ts';

  /** Below this scale, text is hard to read. */
  const SMALL = 0.7;
  /** CSS pixels that the selection's buttons need above its first handle, and below its last. */
  const CLEAR = { above: 84, below: 18 };

  let { attachment }: { attachment: Attachment } = $props();
  const relay = useRelay();
  const { sizing, session } = $derived(attachment);
  const { selection, fitting } = $derived(attachment.handheld);
  const handles = $derived(selection.handles);
  const askable = $derived(session !== null && canAsk(relay, session.workspace));
  /** A session seldom reaches the bottom of a phone, until the keyboard puts the prompt there. */
  const low = $derived(device.touch && !viewport.keyboard);

  async function copy(): Promise<void> {
    await attachment.copy();
    selection.clear();
  }

  function ask(): void {
    if (session) askAboutSelection(relay, session, attachment.selectedText);
    selection.clear();
  }
</script>

<div class="layer">
  {#if handles}
    {const [start, end] = $derived(handles)}
    {#each handles as { x, y }, index (index)}<span class="handle" style:left="{x}px" style:top="{y}px"></span>{/each}
    <div class="floating row selected" role="group" aria-label="Selection" style:top="clamp(0px, {start.y >= CLEAR.above ? start.y - CLEAR.above : end.y + CLEAR.below}px, 100% - 48px)">
      <button class="primary" onmousedown={keepFocus} onclick={copy}>Copy</button>
      <button onmousedown={keepFocus} onclick={() => selection.all()}>Select all</button>
      {#if session && canQuote(relay, session.workspace)}
        {const { id: recording, workspace } = $derived({ id: session.id, workspace: session.workspace })}
        <button onmousedown={keepFocus} onclick={() => (quote(relay, workspace, { recording, text: attachment.selectedText }), selection.clear())}>Quote</button>
      {/if}
      {#if askable}<button aria-label="Ask about this" onclick={ask}>Ask</button>{/if}
    </div>
  {:else if attachment.selected && askable}
    <button class="floating offer low" onmousedown={keepFocus} onclick={ask}><Icon name="chat" size={14} />Ask about this</button>
  {:else if fitting.offered && session?.alive}
    <div class="floating row offer" role="group" aria-label="Size">
      <span class="hint">{session.cols}×{session.rows}</span>
      <button class="primary" onmousedown={keepFocus} onclick={() => fitting.fit()}>Fit to this screen</button>
      <button class="plain square" aria-label="Keep the size" onmousedown={keepFocus} onclick={() => fitting.decline()}><Icon name="close" size={14} /></button>
    </div>
  {:else if sizing.zoomed}
    <button class={['floating offer', { low }]} title="Show all of it. The wheel moves what shows, and sideways with Shift." onmousedown={keepFocus} onclick={() => sizing.zoomTo(0)}>Zoom out</button>
  {:else if attachment.drawn && sizing.scale < SMALL && !fitting.resizes}
    <button class={['floating offer', { low }]} onmousedown={keepFocus} onclick={() => attachment.handheld.zoom(1 / sizing.scale)}>Zoom in</button>
  {/if}
</div>

<style>
  .layer { position: absolute; inset: var(--terminal-inset); pointer-events: none; }
  .floating { position: absolute; pointer-events: auto; }
  .row { gap: 4px; padding: 4px; }
  .offer { top: 0; right: 8px; }
  .low { top: auto; bottom: 4px; }
  .hint { padding: 0 6px; }
  .selected { left: 50%; transform: translateX(-50%); }
  .handle { position: absolute; width: 18px; height: 18px; margin: -9px; border: 2px solid var(--surface); border-radius: 50%; background: var(--accent); }
</style>
