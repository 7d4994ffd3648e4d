<script lang="ts">
  import type { Snippet } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import Icon from '../ui/Icon.svelte';
  import { sidebar } from './sidebar.svelte.ts';

  let { children }: { children: Snippet } = $props();
  const relay = useRelay();
</script>

<header class="row">
  <button class="plain square" aria-label={sidebar.shown ? 'Hide the sidebar' : 'Show the sidebar'} title="Sidebar" onclick={() => sidebar.toggle()}>
    <Icon name="sidebar" />
    {#if !sidebar.shown && relay.waiting > 0}<span class="waiting"><Dot tone="good" label="{relay.waiting} waiting for you" /></span>{/if}
  </button>
  {@render children()}
</header>

<style>
  header { flex: none; height: var(--bar); padding: 0 10px 0 8px; border-bottom: 1px solid var(--border); }
  button { position: relative; }
  .waiting { position: absolute; top: 3px; right: 2px; display: flex; }
</style>
