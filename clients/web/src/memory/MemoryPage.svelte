<script lang="ts">
  import InWorkspace from '../room/InWorkspace.svelte';
  import Remembered from './Remembered.svelte';

  let { id }: { id: string } = $props();
</script>

<InWorkspace {id} title="Memory">
  {#snippet children(place)}<Remembered {place} />{/snippet}
</InWorkspace>
