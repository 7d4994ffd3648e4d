<script lang="ts">
  import type { ListedCommand } from '@ptyline/protocol';
  import { describeCredit } from '@ptyline/recording';
  import { printable } from '@ptyline/terminal';
  import { href, reviewPath } from '../address.ts';
  import ActorFilter from '../filters/ActorFilter.svelte';
  import { filterOn, timeFilter } from '../filters/filters.ts';
  import PlaceFilters from '../filters/PlaceFilters.svelte';
  import TimeFilter from '../filters/TimeFilter.svelte';
  import Page from '../frame/Page.svelte';
  import { Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import ActorName from '../ui/ActorName.svelte';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import Results from '../ui/Results.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import Table from '../ui/Table.svelte';
  import { describeLength, describeOutcome, describeWorkspace } from '../wording.ts';
  import CommandText from './CommandText.svelte';

  const relay = useRelay();
  const actor = $derived(filterOn('actor'));
  const failed = $derived(filterOn('failed') ? true : undefined);
  const history = new Paged<ListedCommand>(relay, () => {
    const filter = { actor, failed, workspace: filterOn('workspace'), since: timeFilter().since };
    return async (page) => {
      const { commands, next } = await relay.client.call('command.history', { ...filter, page });
      return { items: commands.reverse(), next };
    };
  });
</script>

<Page title={actor ? `Commands of ${actor}` : 'Commands'} needs={[relay.workspaces]}>
  {#snippet actions()}
    <button disabled={history.busy || !relay.online} onclick={() => history.refresh()}>Refresh</button>
  {/snippet}

  <div class="filters" role="search">
    <ActorFilter label="Author" />
    <PlaceFilters host={false} />
    <TimeFilter />
    <label class="check"><input type="checkbox" bind:checked={() => !!failed, (on) => router.setParam('failed', on ? '1' : '')} />Failures only</label>
  </div>

  <Results paged={history}>
    <Table headings={['Command', 'Result', 'Author', 'Session', 'When']} widths={[35, 15, 15, 17, 18]}>
      {#each history.items as command (`${command.sessionId} ${command.cursor}`)}
        {const { sessionId, cursor, endCursor, startedAt, endedAt } = $derived(command)}
        <tr>
          <td class="line">
            <a href={href(reviewPath(sessionId, { cursor }))}><CommandText {command} most={300} /></a>
            <div class="hint clip">{printable(command.cwd)}</div>
          </td>
          <td>
            <a class={['tag', { bad: command.exitCode }]} href={href(reviewPath(sessionId, { cursor: endCursor ?? cursor }))} title="The screen as it ended">{describeOutcome(command)}</a>
            {#if endedAt}<span class="hint took">{describeLength(startedAt, endedAt)}</span>{/if}
          </td>
          <td><ActorName actor={command.actor} /> <span class="hint">{printable(describeCredit(command))}</span></td>
          <td>{command.session} <span class="hint place">in {describeWorkspace(command.workspace, relay.me.name)}</span></td>
          <td class="hint"><Stamp time={startedAt} /></td>
        </tr>
      {/each}
    </Table>
    {#snippet empty()}
      <Empty icon="list" title={router.place.query ? 'No commands match' : 'No commands yet'}>
        <p>{actor ? 'Names must match in full. ' : ''}Whatever is typed at a session's bash, zsh or fish prompt shows here, and so does this:</p>
        <Copyable what="command" text="ptyline exec -s NAME -- COMMAND" />
      </Empty>
    {/snippet}
  </Results>
</Page>

<style>
  .check { height: calc(var(--control) + 2px); white-space: nowrap; }
  @media (min-width: 761px) { .place { display: block; } }
  .took { white-space: nowrap; }
</style>
