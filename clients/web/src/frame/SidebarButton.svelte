<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import Icon from '../ui/Icon.svelte';
  import { sidebar } from './sidebar.svelte.ts';

  const relay = useRelay();
</script>

<button class="plain square" aria-label={sidebar.shown ? 'Hide the sidebar' : 'Show the sidebar'} title="Sidebar" onclick={() => sidebar.toggle()}>
  <Icon name="sidebar" />
  {#if !sidebar.shown && relay.waiting > 0}<span class="waiting"><Dot tone="good" label="{relay.waiting} waiting for you" /></span>{/if}
</button>

<style>
  button { position: relative; }
  .waiting { position: absolute; top: 3px; right: 2px; display: flex; }
</style>
