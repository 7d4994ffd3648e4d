<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import { describeWorkspace } from '../wording.ts';
  import ChoiceFilter from './ChoiceFilter.svelte';

  let { host = true }: { host?: boolean } = $props();
  const relay = useRelay();
</script>

<ChoiceFilter label="Workspace" name="workspace" choices={relay.places.map(({ name }) => [name, describeWorkspace(name, relay.me.name)])} />
{#if host}<ChoiceFilter label="Host" name="host" choices={relay.hosts.items.map(({ name }) => [name, name])} />{/if}
