<script lang="ts">
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import Icon from '../ui/Icon.svelte';
  import AgentCard from './AgentCard.svelte';
  import AgentDialog from './AgentDialog.svelte';

  const relay = useRelay();
  const agents = $derived(relay.agents.items.toSorted((a, b) => Number(b.mine) - Number(a.mine) || a.name.localeCompare(b.name)));
  let creating = $state(false);
</script>

<Page title="Agents" needs={[relay.agents, relay.workspaces, relay.sessions]}>
  {#snippet actions()}
    <button class="primary" disabled={!relay.online} onclick={() => (creating = true)}><Icon name="plus" />New agent</button>
  {/snippet}

  {#each agents as agent (agent.id)}
    <AgentCard {agent} />
  {:else}
    <Empty icon="agent" title="No agents yet">
      <p>An agent works in your terminals under its own name, while you watch, approve and can take over. Set one up from a terminal:</p>
      <Copyable what="command" text="ptyline agent setup claude" />
    </Empty>
  {/each}
</Page>

{#if creating}<AgentDialog onclose={() => (creating = false)} />{/if}
