<script lang="ts">
  import type { Snippet } from 'svelte';

  /** Fields that share a line. */
  let { children }: { children: Snippet } = $props();
</script>

<div>{@render children()}</div>

<style>
  div { display: grid; grid-auto-columns: minmax(0, 1fr); grid-auto-flow: column; gap: 12px; }
</style>
