<script lang="ts">
  import type { Snippet } from 'svelte';
  import Brand from '../ui/Brand.svelte';

  let { title, children }: { title: string; children: Snippet } = $props();
</script>

<svelte:head><title>{title} · ptyline</title></svelte:head>

<main>
  <Brand />
  <section class="stack">
    <h1>{title}</h1>
    {@render children()}
  </section>
</main>

<style>
  main { --control: 36px; display: flex; flex-direction: column; align-items: center; gap: 22px; min-height: 100%; padding: 15vh 16px 32px; background: var(--panel); }
  section { width: 100%; max-width: 380px; padding: 26px; border: 1px solid var(--border); border-radius: 12px; background: var(--surface); }
  h1 { font-size: 19px; overflow-wrap: anywhere; }
</style>
