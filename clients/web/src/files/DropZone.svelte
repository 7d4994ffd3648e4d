<script lang="ts">
  import { on } from 'svelte/events';
  import type { Dropped } from './chosen.ts';

  /** Takes the files that are dropped on its parent, which must be positioned. `text` says what a drop would do. */
  let { text, refusing = false, ondrop }: { text: string; refusing?: boolean; ondrop: (dropped: Dropped[]) => void } = $props();
  let over = $state(false);

  const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false;

  /** The items can be read only during the event. */
  function take(event: DragEvent): void {
    over = false;
    if (!hasFiles(event)) return;
    event.preventDefault();
    const dropped = [...(event.dataTransfer?.items ?? [])].flatMap((item): Dropped | [] => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? (entry as FileSystemDirectoryEntry) : (item.getAsFile() ?? []);
    });
    if (dropped.length > 0) ondrop(dropped);
  }

  /** A browser would open a file that is dropped beside a zone, in place of the app. */
  function refuseElsewhere(event: DragEvent): void {
    if (event.defaultPrevented || !event.dataTransfer || !hasFiles(event)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = 'none';
  }

  function listen({ parentElement: parent }: HTMLElement): () => void {
    const stops = parent ? [
      on(parent, 'dragover', (event) => (over = hasFiles(event)) && event.preventDefault()),
      on(parent, 'dragleave', ({ relatedTarget }) => (over &&= parent.contains(relatedTarget as Node | null))),
      on(parent, 'drop', take),
    ] : [];
    return () => stops.forEach((stop) => stop());
  }
</script>

<svelte:window ondragover={refuseElsewhere} />

<div class={{ refusing }} hidden={!over} {@attach listen}>{#if over}<p class="floating">{text}</p>{/if}</div>

<style>
  div:not([hidden]) { position: absolute; inset: 6px; z-index: 31; display: grid; place-items: center; padding: 16px; border: 2px dashed var(--accent); border-radius: 8px; background: color-mix(in srgb, var(--surface) 60%, transparent); pointer-events: none; }
  div.refusing { border-color: var(--warn); }
  p { padding: 10px 14px; overflow-wrap: anywhere; }
</style>
