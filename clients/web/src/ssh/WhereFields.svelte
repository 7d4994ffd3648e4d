<script lang="ts">
  import WorkspaceSelect from '../ui/WorkspaceSelect.svelte';
  import Pair from './Pair.svelte';
  import type { Where } from './where.svelte.ts';

  let { where = $bindable() }: { where: Where } = $props();
</script>

<Pair>
  <WorkspaceSelect bind:value={where.workspace} places={where.places} />
  <label>
    Dialled by
    <select bind:value={where.host}>
      {#each where.hosts as host (host.name)}<option value={host.name}>{host.name}{host.online ? '' : ' (offline)'}</option>{/each}
    </select>
  </label>
</Pair>
