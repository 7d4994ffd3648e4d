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

<button type="button" class="plain square" aria-label={copied ? 'Copied' : `Copy ${what}`} title="Copy {what}" onclick={copy}>
  <Icon name={copied ? 'check' : 'copy'} />
</button>
