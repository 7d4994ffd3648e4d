<script lang="ts">
  import { copyText } from '../clipboard.ts';
  import Icon from './Icon.svelte';

  let { text, what }: { text: string; what: string } = $props();
  let copied = $state(false);

  async function copy(): Promise<void> {
    copied = await copyText(text);
    setTimeout(() => (copied = false), 1500);
  }
</script>

<div>
  <code class="grow">{text}</code>
  <button type="button" class="plain square" aria-label={copied ? 'Copied' : `Copy ${what}`} title="Copy" onclick={copy}>
    <Icon name={copied ? 'check' : 'copy'} />
  </button>
</div>

<style>
  div { display: flex; align-items: start; gap: 8px; max-width: 100%; padding: 4px 4px 4px 12px; border: 1px solid var(--border); border-radius: var(--radius); background: var(--panel); }
  code { align-self: center; padding: 5px 0; color: var(--text); line-height: 1.5; text-align: left; overflow-wrap: anywhere; user-select: all; }
</style>
