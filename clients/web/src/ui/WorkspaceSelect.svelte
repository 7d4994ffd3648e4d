<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import { describeWorkspace } from '../wording.ts';

  /** `value` is an id. */
  let { value = $bindable(), places }: { value: string; places: Workspace[] } = $props();
  const relay = useRelay();
</script>

<label>
  Workspace
  <select bind:value>
    {#each places as place (place.id)}<option value={place.id}>{describeWorkspace(place.name, relay.me.name)}</option>{/each}
  </select>
</label>
