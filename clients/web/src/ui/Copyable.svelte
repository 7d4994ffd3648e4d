<script lang="ts">
  import CopyButton from './CopyButton.svelte';

  let { text, what }: { text: string; what: string } = $props();
</script>

<div>
  <code class="grow">{text}</code>
  <CopyButton {text} {what} />
</div>

<style>
  div { display: flex; align-items: start; gap: 8px; max-width: 100%; padding: 4px 4px 4px 12px; border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); }
  code { align-self: center; padding: 5px 0; color: var(--text); line-height: 1.5; text-align: left; overflow-wrap: anywhere; user-select: all; }
</style>
