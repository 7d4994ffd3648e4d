<script lang="ts">
  import { href } from '../address.ts';
  import Bar from '../frame/Bar.svelte';
  import InWorkspace from '../room/InWorkspace.svelte';
  import { roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Icon from '../ui/Icon.svelte';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import ChatView from './ChatView.svelte';

  let { id }: { id: string } = $props();
  const relay = useRelay();
</script>

<svelte:head><title>{describeTab('Assistant', relay.waiting)}</title></svelte:head>

<InWorkspace {id} title="Assistant">
  {#snippet children(workspace)}
    <Bar>
      <div class="row grow"><h1>Assistant</h1><span class="muted clip">{describeWorkspace(workspace.name, relay.me.name)}</span></div>
      <a class="button" href={href(roomPath(workspace.name))}><Icon name="terminal" />Terminals</a>
    </Bar>
    <div class="page"><ChatView {workspace} page /></div>
  {/snippet}
</InWorkspace>

<style>
  .page { display: flex; flex: 1; flex-direction: column; width: 100%; max-width: 860px; min-height: 0; margin: 0 auto; }
</style>
