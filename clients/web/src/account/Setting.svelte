<script lang="ts">
  import type { Snippet } from 'svelte';

  let { title, hint, children }: { title: string; hint: string; children?: Snippet } = $props();
</script>

<section class="row">
  <div class="grow"><h2>{title}</h2><p class="hint">{hint}</p></div>
  {@render children?.()}
</section>

<style>
  section { flex-wrap: wrap; gap: 8px; padding: 16px; }
  section:not(:first-child) { border-top: 1px solid var(--border); }
  div { flex-basis: 170px; margin-right: 8px; overflow-wrap: anywhere; }
</style>
