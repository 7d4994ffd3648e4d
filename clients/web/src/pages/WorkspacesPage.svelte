<script lang="ts">
  import { href } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import { memoryPath } from '../memory/path.ts';
  import RecordingSettings from '../recordings/RecordingSettings.svelte';
  import { roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Halves from '../ui/Halves.svelte';
  import Icon from '../ui/Icon.svelte';
  import NameField from '../ui/NameField.svelte';
  import WorkspaceHosts from './WorkspaceHosts.svelte';
  import WorkspaceMembers from './WorkspaceMembers.svelte';

  const relay = useRelay();
  let creating = $state(false);
  let name = $state('');

  function create(): void {
    name = '';
    creating = true;
  }
</script>

{#snippet room(workspace: string)}
  <span class="grow"></span>
  <a class="button" href={href(memoryPath(workspace))} title="What the assistant is always told here">Memory</a>
  <a class="button" href={href(roomPath(workspace))}><Icon name="workspace" />Open the room</a>
{/snippet}

<Page title="Workspaces" needs={[relay.workspaces, relay.hosts, relay.users]}>
  {#snippet actions()}
    <button class="primary" disabled={!relay.online} onclick={create}><Icon name="plus" />New workspace</button>
  {/snippet}

  {#each relay.places.filter((place) => !place.private) as workspace (workspace.id)}
    <Halves label={workspace.name}>
      {#snippet heading()}<h2 class="clip">{workspace.name}</h2><span class="tag wide-only">you are {workspace.role}</span>{@render room(workspace.name)}{/snippet}
      {#snippet left()}<WorkspaceMembers {workspace} />{/snippet}
      {#snippet right()}<WorkspaceHosts {workspace} /><RecordingSettings {workspace} />{/snippet}
    </Halves>
  {:else}
    <Empty icon="workspace" title="No shared workspaces yet">
      <p>Your sessions are private until they are in a workspace, whose members can watch them and ask for control.</p>
      <Copyable what="command" text="ptyline workspace create NAME" />
    </Empty>
  {/each}
  {#each relay.places.filter((place) => place.private) as workspace (workspace.id)}
    <Halves label="Private">
      {#snippet heading()}<h2>Private</h2>{@render room(workspace.name)}{/snippet}
      {#snippet left()}<p class="hint">Only you, and agents that you let in, see the sessions and recordings here.</p>{/snippet}
      {#snippet right()}<RecordingSettings {workspace} />{/snippet}
    </Halves>
  {/each}
</Page>

{#if creating}
  <FormDialog title="New workspace" verb="Create" action={() => relay.client.call('workspace.create', { name })} onclose={() => (creating = false)}>
    <NameField bind:value={name} placeholder="incident-42" />
  </FormDialog>
{/if}
