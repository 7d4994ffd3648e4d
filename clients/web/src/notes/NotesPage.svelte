<script lang="ts">
  import { href } from '../address.ts';
  import Bar from '../frame/Bar.svelte';
  import InWorkspace from '../room/InWorkspace.svelte';
  import { nameIn, roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import Notes from './Notes.svelte';

  let { id }: { id: string } = $props();
  const relay = useRelay();
  const title = $derived(`Notes of ${nameIn(id)}`);
</script>

<svelte:head><title>{describeTab(title, relay.waiting)}</title></svelte:head>

<InWorkspace {id} {title}>
  {#snippet children(workspace)}
    <Bar>
      <div class="row grow"><h1>Notes</h1><span class="muted clip">{describeWorkspace(workspace.name, relay.me.name)}</span></div>
      <a class="button" href={href(roomPath(workspace.name))}><Icon name="terminal" />Terminals</a>
    </Bar>
    <Notes {workspace} />
  {/snippet}
</InWorkspace>
