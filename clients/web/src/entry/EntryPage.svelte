<script lang="ts">
  import { router } from '../state/router.svelte.ts';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import { ENTRY_PAGES } from './pages.ts';

  const path = $derived(router.place.path);
  const code = $derived(router.place.fragment);
</script>

{#key `${path}#${code}`}
  {#await ENTRY_PAGES[path]?.()}
    <Waiting text="Loading…" />
  {:then page}
    {#if page}<page.default {code} />{/if}
  {:catch}
    <Door title="The page did not load"><Problem text="The relay is unreachable, or has been upgraded." retry={() => location.reload()} /></Door>
  {/await}
{/key}
