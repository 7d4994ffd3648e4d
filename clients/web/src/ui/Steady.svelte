<script lang="ts">
  import type { Snippet } from 'svelte';
  import { Steadiness } from './steadiness.svelte.ts';

  /** Controls that take no click just after they have appeared or moved. */
  let { children }: { children: Snippet } = $props();
  const steadiness = new Steadiness();
</script>

<div role="group" aria-disabled={!steadiness.steady} {@attach steadiness.watch}>{@render children()}</div>

<style>
  div { transition: opacity var(--motion); }
  [aria-disabled='true'] { opacity: 0.55; }
</style>
