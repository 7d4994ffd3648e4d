<script lang="ts">
  import type { Memory } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import type { Edit } from './edits.svelte.ts';

  interface Props {
    edit: Edit;
    label: string;
    most: number;
    rows: number;
    /** What is stored now. `save` is given its version, once the person has been shown any change. */
    stored?: Memory['instructions'];
    save: (text: string, version: number) => Promise<unknown>;
    verb?: string;
    placeholder?: string;
    /** Without it, the editor is always there and does not take the focus. */
    onclose?: () => void;
    mayBeEmpty?: boolean;
  }

  let { edit, label, most, rows, stored, save, verb = 'Save', placeholder, onclose, mayBeEmpty = false }: Props = $props();
  const relay = useRelay();
  const length = $derived(edit.text.trim().length);
  const newer = $derived(stored && stored.version !== edit.from.version && !edit.attempt.busy ? stored : undefined);
  const ready = $derived(relay.online && !edit.attempt.busy && length <= most && (length > 0 || mayBeEmpty));

  async function submit(): Promise<void> {
    const [{ attempt, text }, { version }, close] = [edit, newer ?? edit.from, onclose];
    if (ready && (await attempt.run(() => save(text, version)))) close?.();
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.isComposing) return;
    if (event.key === 'Escape' && !edit.changed) onclose?.();
    // Replacing someone's change takes the button that says so.
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey) || newer) return;
    event.preventDefault();
    void submit();
  }
</script>

<div class="stack">
  <textarea aria-label={label} {rows} {placeholder} bind:value={edit.text} {onkeydown} {@attach (field) => onclose && field.focus()}></textarea>
  {#if newer}
    <div class="caution" role="alert">
      <p>This was changed while you were editing{newer.edited ? `, last by ${newer.edited.by.name}` : ''}. It now {newer.text ? 'says:' : 'is empty.'}</p>
      {#if newer.text}<p class="newer">{newer.text}</p>{/if}
    </div>
  {:else if edit.attempt.error}
    <p class="problem" role="alert">{edit.attempt.error}</p>
  {/if}
  <div class="row">
    <span class={['grow hint', { over: length > most }]}>{#if length > most * 0.8}{length.toLocaleString()} of {most.toLocaleString()} characters{/if}</span>
    {#if onclose}<button onclick={onclose}>Cancel</button>{/if}
    <button class="primary" disabled={!ready} onclick={submit}>{newer ? 'Replace it with mine' : verb}</button>
  </div>
</div>

<style>
  .stack { gap: 8px; }
  textarea { width: 100%; line-height: 1.45; }
  .newer { max-height: 200px; margin-top: 4px; overflow-y: auto; color: var(--text); white-space: pre-wrap; }
  .over { color: var(--bad); }
</style>
