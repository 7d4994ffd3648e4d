<script lang="ts" generics="Item, Next">
  import type { Snippet } from 'svelte';
  import type { Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Problem from './Problem.svelte';
  import Waiting from './Waiting.svelte';

  let { paged, empty, children }: { paged: Paged<Item, Next>; empty: Snippet; children: Snippet } = $props();
  const relay = useRelay();
</script>

{#if paged.error}
  <Problem text={paged.error} retry={() => paged.refresh()} />
{:else if !paged.loaded}
  <Waiting text={relay.online ? 'Loading…' : 'Waiting for the relay…'} />
{:else}
  {#if paged.items.length > 0}{@render children()}{:else if paged.next === null}{@render empty()}{/if}
  {#if paged.next !== null}<button disabled={paged.busy || !relay.online} onclick={() => paged.extend()}>Load older</button>{/if}
{/if}

<style>
  button { justify-self: center; }
</style>
