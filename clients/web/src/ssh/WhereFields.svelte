<script lang="ts">
  import WorkspaceSelect from '../ui/WorkspaceSelect.svelte';
  import type { Where } from './where.svelte.ts';

  let { where = $bindable() }: { where: Where } = $props();
</script>

<div class="pair">
  <WorkspaceSelect bind:value={where.workspace} places={where.places} />
  <label>
    Dialled by
    <select bind:value={where.host}>
      {#each where.hosts as host (host.name)}<option value={host.name}>{host.name}{host.online ? '' : ' (offline)'}</option>{/each}
    </select>
  </label>
</div>

<style>
  .pair { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 12px; }
</style>
