<script lang="ts">
  import { href } from '../address.ts';
  import Bar from '../frame/Bar.svelte';
  import Page from '../frame/Page.svelte';
  import { nameIn, roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import Notes from './Notes.svelte';

  /** `id` is the workspace's name, as the address has it. */
  let { id }: { id: string } = $props();
  const relay = useRelay();
  const name = $derived(nameIn(id));
  const wanted = $derived(name.toLowerCase());
  const workspace = $derived(relay.places.find((place) => place.name.toLowerCase() === wanted || place.id === name || (place.private && wanted === 'private')));
</script>

<svelte:head><title>{describeTab(`Notes of ${name}`, relay.waiting)}</title></svelte:head>

{#if workspace}
  <Bar>
    <div class="row grow"><h1>Notes</h1><span class="muted clip">{describeWorkspace(workspace.name, relay.me.name)}</span></div>
    <a class="button" href={href(roomPath(workspace.name))}><Icon name="terminal" />Terminals</a>
  </Bar>
  {#key workspace.id}<Notes {workspace} />{/key}
{:else}
  <Page title="Notes" needs={[relay.workspaces]}>
    <Empty icon="workspace" title="No such workspace">
      <p>You are not a member of a workspace named {name}. One of its admins can add you.</p>
      <a class="button" href={href('/workspaces')}>Your workspaces</a>
    </Empty>
  </Page>
{/if}
