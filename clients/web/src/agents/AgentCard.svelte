<script lang="ts">
  import type { Agent, Output, Session } from '@ptyline/protocol';
  import { commandsPath, href, sessionPath } from '../address.ts';
  import Running from '../session/Running.svelte';
  import { now } from '../state/clock.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Halves from '../ui/Halves.svelte';
  import Moment from '../ui/Moment.svelte';
  import AgentPolicies from './AgentPolicies.svelte';
  import AgentToken from './AgentToken.svelte';

  let { agent }: { agent: Agent } = $props();
  const relay = useRelay();
  let dialog = $state<'rotate' | 'revoke' | null>(null);
  let issued = $state.raw<Output<'agent.rotate'>>();

  /** A step carries only a name, so it counts as this agent's where its user started the command around it. */
  const isAtWorkIn = ({ alive, controller, running, step }: Session): boolean =>
    alive && (controller?.id === agent.id || running?.actor.id === agent.id || (step?.agent === agent.name && running?.actor.name === agent.owner));
  const sessions = $derived(relay.sessions.items.filter(isAtWorkIn));
  const waiting = $derived(relay.pending.filter(({ agentId }) => agentId === agent.id).length + relay.agentRequests.filter(({ asker }) => asker.id === agent.id).length);

  function onclose(): void {
    dialog = null;
    issued = undefined;
  }
</script>

<Halves label={agent.name}>
  {#snippet heading()}
    <Avatar name={agent.name} kind="agent" active={sessions.length > 0} />
    <h2 class="clip"><a href={href(commandsPath(agent.name))} title="Its commands in every session">{agent.name}</a></h2>
    <span class="hint grow clip">{agent.mine ? 'yours' : `${agent.owner}'s`}</span>
    {#if agent.mine && !agent.assistant}<button class="plain" onclick={() => (dialog = 'rotate')}>New token</button>{/if}
    {#if agent.mine || relay.me.admin}<button class="plain danger" onclick={() => (dialog = 'revoke')}>Revoke</button>{/if}
  {/snippet}

  {#snippet left()}<AgentPolicies {agent} />{/snippet}

  {#snippet right()}
    <div class="row">
      <h3 class="grow">Now</h3>
      {#if waiting > 0}<a class="tag asking" href={href('/approvals')}>{waiting} waiting</a>{/if}
    </div>
    {#each sessions as session (session.id)}
      <div>
        <p class="clip">
          <a class="name" href={href(sessionPath(session.id))}>{session.name}</a>
          <span class="hint">on {session.host}{!session.online ? ', which is offline' : session.controller?.id === agent.id ? ' · has control' : ''}</span>
        </p>
        <Running {session} />
      </div>
    {:else}
      <p class="muted">Running nothing.</p>
    {/each}
    <p class="hint"><a href={href(commandsPath(agent.name))}>What it has run</a></p>
    {#if agent.assistant}
      <p class="hint">It is built in, has no token, and acts only while it answers {agent.mine ? 'you' : agent.owner}.</p>
    {:else if agent.expiresAt && Date.parse(agent.expiresAt) > now()}
      <p class="hint">Its token expires <Moment time={agent.expiresAt} />.</p>
    {:else}
      <p class="problem">Its token {agent.expiresAt ? 'has expired' : 'was revoked'}, so it needs a new one.</p>
    {/if}
  {/snippet}
</Halves>

{#if dialog === 'rotate'}
  <FormDialog title="New token for {agent.name}" verb="Replace the token" action={async () => (issued = await relay.client.call('agent.rotate', { agent: agent.id }))} {onclose}>
    <p>Its present token stops working at once.</p>
    {#snippet result()}
      {#if issued}<AgentToken {issued} />{/if}
    {/snippet}
  </FormDialog>
{:else if dialog === 'revoke'}
  <FormDialog title="Revoke {agent.name}?" verb="Revoke" danger action={() => relay.client.call('agent.revoke', { agent: agent.id })} {onclose}>
    <p>It is cut off at once, and loses its control and its approvals. {agent.assistant ? 'The next question starts a new one, with the same policies, except that Auto becomes Ask.' : 'This cannot be undone.'}</p>
  </FormDialog>
{/if}
