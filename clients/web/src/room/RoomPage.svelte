<script lang="ts">
  import { href } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import { nameIn } from './path.ts';
  import RoomView from './RoomView.svelte';

  /** `id` is the workspace's name, as the address has it. */
  let { id }: { id: string } = $props();
  const relay = useRelay();
  const name = $derived(nameIn(id));
  const wanted = $derived(name.toLowerCase());
  const workspace = $derived(relay.places.find((place) => place.name.toLowerCase() === wanted || place.id === name || (place.private && wanted === 'private')));
</script>

{#if workspace && relay.sessions.loaded}
  {#key workspace.id}<RoomView {workspace} />{/key}
{:else}
  <Page title={name} needs={[relay.workspaces, relay.sessions]}>
    <Empty icon="workspace" title="No such workspace">
      <p>You are not a member of a workspace named {name}. One of its admins can add you.</p>
      <a class="button" href={href('/workspaces')}>Your workspaces</a>
    </Empty>
  </Page>
{/if}
