<script lang="ts">
  import type { Draft } from './draft.svelte.ts';
  import { keepFocus } from './pressing.ts';

  let { draft }: { draft: Draft } = $props();
  let field = $state<HTMLTextAreaElement>();

  export function focus(): void {
    field?.blur();
    field?.focus();
  }

  /** False unless the box has the focus. */
  export function insert(text: string): boolean {
    if (!field || document.activeElement !== field) return false;
    field.setRangeText(text, field.selectionStart, field.selectionEnd, 'end');
    draft.text = field.value;
    return true;
  }

  function onkeydown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void draft.send(true);
  }
</script>

<div class="compose row">
  <textarea
    class="grow" rows="1" aria-label="Text to send" placeholder="Write, then send" enterkeyhint="send"
    autocapitalize="off" autocomplete="off" spellcheck="false"
    bind:this={field} bind:value={draft.text} {onkeydown} {@attach (element) => element.focus()}
  ></textarea>
  <button aria-label="Type without Enter" aria-disabled={draft.sending} onmousedown={keepFocus} onclick={() => draft.send(false)}>Type</button>
  <button class="primary" aria-label="Send with Enter" aria-disabled={draft.sending} onmousedown={keepFocus} onclick={() => draft.send(true)}>Send ↵</button>
</div>

<style>
  .compose { gap: 3px; padding: 3px 3px 0; }
  /* A box that grew with its text would resize the session as it did. */
  textarea { height: 48px; padding: 3px 8px; resize: none; font: 16px/20px var(--mono); font-variant-ligatures: none; }
  button { height: 48px; }
  [aria-disabled='true'] { opacity: 0.5; }
  :global([data-cramped]) :is(textarea, button) { height: 32px; }
</style>
