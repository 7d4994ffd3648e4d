<script lang="ts">
  import type { ListedCommand } from '@ptyline/protocol';
  import Exact from '../ui/Exact.svelte';

  /** Longer text is cut. */
  let { command, most = Infinity, lines = false }: { command: ListedCommand; most?: number; lines?: boolean } = $props();
  const text = $derived(command.command);
</script>

{#if command.withheld}
  <em class="muted">A command that was not recorded</em>
{:else}
  <Exact text={text.length > most ? `${text.slice(0, most)}…` : text} {lines} />
{/if}
