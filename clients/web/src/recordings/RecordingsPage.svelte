<script lang="ts">
  import { formatBytes, type Recording } from '@ptyline/protocol';
  import { href, reviewPath } from '../address.ts';
  import { filterOn } from '../filters/filters.ts';
  import PlaceFilters from '../filters/PlaceFilters.svelte';
  import Page from '../frame/Page.svelte';
  import { Fetched } from '../state/fetched.svelte.ts';
  import { newestFirst, Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import Results from '../ui/Results.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import Table from '../ui/Table.svelte';
  import { describeLength, describeRecording, describeWorkspace } from '../wording.ts';
  import ImportDialog from './ImportDialog.svelte';
  import Storage from './Storage.svelte';

  const relay = useRelay();
  const filter = $derived({ workspace: filterOn('workspace'), host: filterOn('host') });
  const recordings = new Paged(relay, () => {
    const wanted = filter;
    return newestFirst<Recording>(50, (range) => relay.client.call('recording.list', { ...wanted, ...range }));
  });
  const storage = new Fetched(relay, () => Promise.all(relay.places.map(({ id }) => relay.client.call('recording.settings', { workspace: id }))));
  const stored = $derived(storage.value?.filter(({ workspace, usedBytes }) => (filter.workspace ? workspace === filter.workspace : usedBytes > 0)) ?? []);
  let importing = $state(false);

  $effect(() => relay.onRecordings(() => void recordings.refresh()));
</script>

<Page title="Recordings" needs={[relay.workspaces, relay.hosts]}>
  {#snippet actions()}
    <button disabled={!relay.online} onclick={() => (importing = true)}>Import…</button>
  {/snippet}

  {#each stored.filter(({ warning }) => warning) as { workspace, warning } (workspace)}<p class="caution" role="status">{warning}</p>{/each}
  <div class="head">
    <div class="filters" role="search"><PlaceFilters /></div>
    <ul aria-label="Storage">
      {#each stored as settings (settings.workspace)}
        <li class="row"><span class="clip">{describeWorkspace(settings.workspace, relay.me.name)}</span><Storage {settings} /></li>
      {/each}
    </ul>
  </div>

  <Results paged={recordings}>
    <Table headings={['Session', 'Workspace', 'State', 'Started', 'Length', 'Stored']}>
      {#each recordings.items as recording (recording.id)}
        {const { text, tone } = $derived(describeRecording(recording))}
        <tr>
          <td class="line">
            <a class="name" href={href(reviewPath(recording.id))}>{recording.name}</a>
            <span class="hint">{recording.owner}{recording.host ? ` on ${recording.host}` : ''}</span>
          </td>
          <td>{describeWorkspace(recording.workspace, relay.me.name)}</td>
          <td><span class="row"><Dot {tone} />{text}</span></td>
          <td class="muted"><Stamp time={recording.startedAt} /></td>
          <td class="muted figure">{describeLength(recording.startedAt, recording.endedAt)}</td>
          <td class="muted figure wide-only">{formatBytes(recording.storedBytes)}</td>
        </tr>
      {/each}
    </Table>
    {#snippet empty()}
      <Empty icon="recording" title={filter.workspace || filter.host ? 'No recordings match' : 'No recordings yet'}>
        <p>A session is recorded unless its workspace turns that off. You can also bring one from asciinema:</p>
        <Copyable what="command" text="ptyline import FILE.cast" />
      </Empty>
    {/snippet}
  </Results>
</Page>

{#if importing}<ImportDialog onclose={() => ((importing = false), recordings.refresh())} />{/if}

<style>
  .head { display: flex; flex-wrap: wrap; align-items: end; justify-content: space-between; gap: 12px 24px; }
  .filters { flex: 0 1 420px; }
  ul { display: grid; grid-template-columns: minmax(0, auto) auto; gap: 2px 10px; font-size: 13px; }
  li { display: contents; }
  tr { position: relative; transition: background var(--motion); }
  tr:hover { background: var(--panel); }
  a { margin-right: 6px; }
  .figure { white-space: nowrap; }
  /* The whole row is the link. */
  a::after { content: ''; position: absolute; inset: 0; }
</style>
