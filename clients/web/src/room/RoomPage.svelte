<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import InWorkspace from './InWorkspace.svelte';
  import RoomView from './RoomView.svelte';

  let { id }: { id: string } = $props();
  const relay = useRelay();
</script>

<InWorkspace {id} needs={[relay.sessions]}>
  {#snippet children(workspace)}<RoomView {workspace} />{/snippet}
</InWorkspace>
