<script lang="ts">
  import type { Agent, Policy } from '@ptyline/protocol';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import { describeWorkspace } from '../wording.ts';
  import { POLICIES } from './policies.ts';
  import PolicyFields from './PolicyFields.svelte';

  let { agent }: { agent: Agent } = $props();
  const relay = useRelay();
  const elsewhere = $derived(relay.places.filter(({ name }) => !agent.policies.some(({ workspace }) => workspace === name)));
  let adding = $state<{ workspace: string; policy: Policy } | null>(null);
  let removing = $state<string | null>(null);

  const rank = (wanted: Policy): number => POLICIES.findIndex(({ policy }) => policy === wanted);
  const named = (workspace: string): string => describeWorkspace(workspace, relay.me.name);
  const setPolicy = (workspace: string, policy: Policy | null) => relay.client.call('agent.policy', { agent: agent.id, workspace, policy });

  async function change(select: HTMLSelectElement, workspace: string, before: Policy): Promise<void> {
    try {
      await setPolicy(workspace, select.value as Policy);
    } catch (error) {
      select.value = before;
      throw error;
    }
  }
</script>

<div class="row">
  <h3 class="grow">Policies</h3>
  {#if agent.mine && elsewhere[0]}
    {const workspace = $derived(elsewhere[0].id)}
    <button class="plain" onclick={() => (adding = { workspace, policy: 'ask' })}><Icon name="plus" />Add workspace</button>
  {/if}
</div>
{#each agent.policies as { workspace, policy } (workspace)}
  <div class="row">
    <span class="grow clip place">{named(workspace)}</span>
    {#if agent.mine || relay.roleIn(workspace) === 'admin'}
      <select aria-label="Policy in {named(workspace)}" value={policy} onchange={({ currentTarget }) => notices.report(change(currentTarget, workspace, policy))}>
        {#each POLICIES as option (option.policy)}
          <option value={option.policy} disabled={!agent.mine && rank(option.policy) > rank(policy)}>{option.label}</option>
        {/each}
      </select>
      <button class="plain square danger" aria-label="Remove from {named(workspace)}" title="Remove" onclick={() => (removing = workspace)}><Icon name="close" /></button>
    {:else}
      <span class="muted">{POLICIES[rank(policy)]?.label}</span>
    {/if}
  </div>
{:else}
  <p class="muted">It is in no workspace, so it can reach no session.</p>
{/each}

{#if adding}
  {const { workspace, policy } = $derived(adding)}
  <FormDialog title="Add {agent.name} to a workspace" verb="Add" action={() => setPolicy(workspace, policy)} onclose={() => (adding = null)}>
    <PolicyFields places={elsewhere} bind:workspace={adding.workspace} bind:policy={adding.policy} />
  </FormDialog>
{/if}
{#if removing}
  {const workspace = $derived(removing)}
  <FormDialog title="Remove {agent.name} from {named(workspace)}?" verb="Remove" danger action={() => setPolicy(workspace, null)} onclose={() => (removing = null)}>
    <p>It loses its sight and control of the sessions there at once.</p>
  </FormDialog>
{/if}

<style>
  .place { min-width: 56px; }
</style>
