<script lang="ts">
  import type { AuditRow } from '@ptyline/protocol';
  import { withQuery } from '../address.ts';
  import { download } from '../files.ts';
  import ActorFilter from '../filters/ActorFilter.svelte';
  import ChoiceFilter from '../filters/ChoiceFilter.svelte';
  import { filterOn, timeFilter } from '../filters/filters.ts';
  import TextFilter from '../filters/TextFilter.svelte';
  import TimeFilter from '../filters/TimeFilter.svelte';
  import Page from '../frame/Page.svelte';
  import { notices } from '../state/notices.svelte.ts';
  import { newestFirst, Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Menu from '../ui/Menu.svelte';
  import Results from '../ui/Results.svelte';
  import { ACTIONS } from './audit-actions.ts';
  import AuditTable from './AuditTable.svelte';
  import VerifyDialog from './VerifyDialog.svelte';

  const GROUPS = Object.keys(ACTIONS).map((action) => action.replace(/\..*/, ''));
  const FORMATS = { csv: 'CSV', jsonl: 'JSON lines' };

  const relay = useRelay();
  const filter = $derived({
    session: filterOn('session'), actor: filterOn('actor'), action: filterOn('action'),
    outcome: (['ok', 'refused'] as const).find((outcome) => outcome === filterOn('outcome')), since: timeFilter().since,
  });
  const trail = new Paged(relay, () => {
    const wanted = filter;
    return newestFirst<AuditRow>(50, (range) => relay.client.call('audit.list', { ...wanted, ...range }));
  });
  const files = Object.entries(FORMATS).map(([format, label]) => ({
    label, run: () => notices.report(download(withQuery('/api/v1/audit/file', { format, ...filter }), `audit.${format}`)),
  }));
  let verifying = $state(false);
</script>

<Page title="Audit log">
  {#snippet actions()}
    {#if relay.me.admin}<button disabled={!relay.online} onclick={() => (verifying = true)}>Verify</button>{/if}
    <button disabled={trail.busy || !relay.online} onclick={() => trail.refresh()}>Refresh</button>
    <Menu label="Download" icon="download" worded groups={[files]} />
  {/snippet}

  <div class="filters" role="search">
    <ActorFilter label="Who" />
    <TextFilter label="Action" name="action" suggestions={[...GROUPS, ...trail.items.map(({ action }) => action)].sort()} />
    <TextFilter label="Session" name="session" suggestions={relay.sessions.items.map(({ name }) => name)} />
    <ChoiceFilter label="Outcome" name="outcome" choices={[['ok', 'Done'], ['refused', 'Refused']]} />
    <TimeFilter />
  </div>

  <Results paged={trail}>
    <AuditTable rows={trail.items} />
    {#snippet empty()}
      <Empty icon="audit" title="Nothing matches"><p>Names must match in full. You see your own actions, and those in your workspaces.</p></Empty>
    {/snippet}
  </Results>
</Page>

{#if verifying}<VerifyDialog onclose={() => (verifying = false)} />{/if}
