<script lang="ts">
  import { href } from '../address.ts';
  import Page from '../frame/Page.svelte';
  import RequestCard from '../session/RequestCard.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import ApprovalCard from './ApprovalCard.svelte';
  import RuleCard from './RuleCard.svelte';

  const relay = useRelay();
</script>

<Page title="Approvals" needs={[relay.approvals, relay.rules, relay.sessions, relay.agents]}>
  <div class="column stack">
    {#each relay.pending as approval (approval.id)}
      <div class={['card', { mine: approval.canAnswer }]}><ApprovalCard {approval} /></div>
    {/each}
    {#each relay.agentRequests as { session, asker } (`${session.id} ${asker.id}`)}
      <div class="card mine request"><RequestCard {session} {asker} /></div>
    {/each}
    {#if relay.pending.length + relay.agentRequests.length === 0}
      <Empty icon="check" title="Nothing is waiting">
        {#if relay.agents.items.length > 0}
          <p>When an <a href={href('/agents')}>agent</a> whose policy is “ask” wants to run a command or to type, it waits here.</p>
        {:else}
          <p>Agents wait here for your word before they run a command. Set one up from a terminal:</p>
          <Copyable what="command" text="ptyline agent setup claude" />
        {/if}
      </Empty>
    {/if}

    {#if relay.rules.items.length > 0}
      <header>
        <h2>Always allowed</h2>
        <p class="hint">Each covers one exact command or act on files in one place, until it is withdrawn.</p>
      </header>
      {#each relay.rules.items as rule (rule.id)}<RuleCard {rule} />{/each}
    {/if}
  </div>
</Page>

<style>
  .column { width: 100%; max-width: 720px; margin: 0 auto; }
  .mine { border-color: var(--accent); }
  /* Its menu hangs below it. */
  .request { overflow: visible; }
  header { margin-top: 14px; }
</style>
