<script lang="ts">
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import Problem from '../ui/Problem.svelte';
  import Table from '../ui/Table.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { counted } from '../wording.ts';
  import { following } from './following.svelte.ts';

  const PERIODS = [[1, 'Today (UTC)'], [7, 'Last 7 days'], [30, 'Last 30 days'], [365, 'Last year']] as const;

  const relay = useRelay();
  let days = $state(30);
  const usage = following(relay, 'usage', () => relay.client.call('assistant.usage', { days }));
  const uncounted = $derived(usage.value?.reduce((sum, user) => sum + user.uncounted, 0) ?? 0);
</script>

<div class="row">
  <h2 class="grow">{relay.me.admin ? 'Token use' : 'Your token use'}</h2>
  <select aria-label="Period" bind:value={days}>{#each PERIODS as [value, label] (value)}<option {value}>{label}</option>{/each}</select>
</div>
{#if usage.error}
  <Problem text={usage.error.message} retry={() => usage.refresh()} />
{:else if !usage.value}
  <Waiting text="Loading…" />
{:else if usage.value.length > 0}
  <Table headings={['User', 'Models', 'Requests', 'Tokens in', 'Tokens out']}>
    {#each usage.value as { user, removed, models, requests, input, output }, index (index)}
      <tr>
        <td><span class="name">{user}</span> {#if removed}<span class="tag">removed</span>{/if}</td>
        <td class="line muted">{models.map(({ model }) => model).join(', ')}</td>
        <td>{requests.toLocaleString()} <span class="unit">{requests === 1 ? 'request' : 'requests'}</span></td>
        <td>{input.toLocaleString()} <span class="unit">in</span></td>
        <td>{output.toLocaleString()} <span class="unit">out</span></td>
      </tr>
    {/each}
  </Table>
  {#if uncounted > 0}<p class="hint">The tokens of {counted(uncounted, 'request')} are missing: a provider gives no count for an answer that is cut short.</p>{/if}
{:else}
  <div class="card">
    <Empty icon="chat" title="Nothing was asked in this time">
      <p>Type <code># </code>and a question at a session's prompt, or run:</p>
      <Copyable what="command" text="ptyline ask QUESTION" />
    </Empty>
  </div>
{/if}

<style>
  .unit { color: var(--muted); }
  @media (min-width: 761px) {
    .unit { display: none; }
  }
</style>
