<script lang="ts" generics="Loaded">
  import { untrack, type Snippet } from 'svelte';
  import Empty from '../ui/Empty.svelte';
  import Waiting from '../ui/Waiting.svelte';

  /** Draws a component whose script loads on first use. `what` names it, as in "the terminal". */
  let { load, what = 'the page', children }: { load: () => Promise<{ default: Loaded }>; what?: string; children: Snippet<[Loaded]> } = $props();
</script>

<!-- An await block that tracks `load` runs again when an effect changes what that came from, and makes the component anew. -->
{#key load}
  {#await untrack(() => load())}
    <Waiting text="Loading {what}…" />
  {:then module}
    {@render children(module.default)}
  {:catch}
    <Empty icon="terminal" title="Could not load {what}">
      <p>The relay is unreachable, or has been upgraded.</p>
      <button onclick={() => location.reload()}>Reload</button>
    </Empty>
  {/await}
{/key}
