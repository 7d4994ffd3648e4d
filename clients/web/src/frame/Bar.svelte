<script lang="ts">
  import type { Snippet } from 'svelte';
  import SidebarButton from './SidebarButton.svelte';

  let { children }: { children: Snippet } = $props();
</script>

<header class="row">
  <SidebarButton />
  {@render children()}
</header>

<style>
  header { flex: none; height: var(--bar); padding: 0 10px 0 8px; border-bottom: 1px solid var(--border); }
</style>
