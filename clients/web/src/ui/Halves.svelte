<script lang="ts">
  import type { Snippet } from 'svelte';

  let { label, heading, left, right }: { label: string; heading: Snippet; left: Snippet; right: Snippet } = $props();
</script>

<section class="card" aria-label={label}>
  <header class="row">{@render heading()}</header>
  <div class="halves">
    <div class="stack">{@render left()}</div>
    <div class="stack">{@render right()}</div>
  </div>
</section>

<style>
  header { min-height: 43px; padding: 6px 8px 6px 16px; border-bottom: 1px solid var(--border); background: var(--panel); }
  .halves { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)); gap: 20px 48px; padding: 12px 16px 16px; }
  .stack { align-content: start; gap: 6px; }
  .stack :global(h3) { color: var(--muted); font-size: 12px; }
  .stack > :global(.row), .stack :global(li.row) { min-height: calc(var(--control) + 4px); }
</style>
