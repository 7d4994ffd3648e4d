<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon from '../ui/Icon.svelte';
  import { sidebar } from './sidebar.svelte.ts';

  let { children }: { children: Snippet } = $props();
</script>

<header class="row">
  <button class="plain square" aria-label={sidebar.shown ? 'Hide the sidebar' : 'Show the sidebar'} title="Sidebar" onclick={() => sidebar.toggle()}>
    <Icon name="sidebar" />
  </button>
  {@render children()}
</header>

<style>
  header { flex: none; height: var(--bar); padding: 0 10px 0 8px; border-bottom: 1px solid var(--border); }
</style>
