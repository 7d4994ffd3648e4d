<script lang="ts">
  import { printable } from '@ptyline/terminal';
  import { href, reviewPath } from '../address.ts';
  import ActorFilter from '../filters/ActorFilter.svelte';
  import { filterOn, timeFilter } from '../filters/filters.ts';
  import PlaceFilters from '../filters/PlaceFilters.svelte';
  import TimeFilter from '../filters/TimeFilter.svelte';
  import Page from '../frame/Page.svelte';
  import { Paged } from '../state/paged.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import ActorName from '../ui/ActorName.svelte';
  import Copyable from '../ui/Copyable.svelte';
  import Empty from '../ui/Empty.svelte';
  import Results from '../ui/Results.svelte';
  import Stamp from '../ui/Stamp.svelte';
  import { describeWorkspace } from '../wording.ts';
  import HitLine from './HitLine.svelte';
  import { follow, hitsOf, searched } from './hits.ts';
  import SearchField from './SearchField.svelte';

  const relay = useRelay();
  let asked = $state.raw({ text: searched.get(relay) ?? '' });
  const hits = new Paged(relay, () =>
    asked.text ? hitsOf(relay, { ...asked, workspace: filterOn('workspace'), host: filterOn('host'), actor: filterOn('actor'), ...timeFilter() }) : null);

  function search(text: string): void {
    asked = { text };
    searched.set(relay, text);
  }
</script>

<Page title="Search" needs={[relay.workspaces, relay.hosts]}>
  <div class="stack" role="search">
    <SearchField text={asked.text} label="Text in output or commands" {search} />
    <div class="filters"><PlaceFilters /><ActorFilter label="Author" /><TimeFilter range /></div>
  </div>

  {#if asked.text}
    <Results paged={hits}>
      <ul class="card" aria-label="Matches" aria-busy={hits.busy}>
        {#each hits.items as hit, index (index)}
          <li>
            <a class="hit" href={href(reviewPath(hit.sessionId, { cursor: hit.cursor }))} onclick={() => follow(hit)}><HitLine {hit} text={asked.text} /></a>
            <div class="row hint">
              <span><span class="name">{hit.session}</span>{hit.host ? ` on ${hit.host}` : ''} in {describeWorkspace(hit.workspace, relay.me.name)}</span>
              <Stamp time={hit.at} />
              {#if hit.actor}<ActorName actor={hit.actor} />{/if}
              {#if hit.kind === 'output' && hit.command}<code class="clip">$ {printable(hit.command)}</code>{/if}
            </div>
          </li>
        {/each}
      </ul>
      {#snippet empty()}
        <Empty icon="find" title="Nothing matches"><p>Masked secrets, and what showed while a recording was paused, are not stored.</p></Empty>
      {/snippet}
    </Results>
  {:else}
    <Empty icon="find" title="Search every recording that you may read">
      <p>Any part of a line will do, in any case: a path, an address, a piece of an id. From a terminal:</p>
      <Copyable what="command" text="ptyline search TEXT" />
    </Empty>
  {/if}
</Page>

<style>
  [aria-busy='true'] { opacity: 0.55; }
  li { position: relative; display: grid; grid-template-columns: minmax(0, 1fr); gap: 3px; padding: 10px 14px; transition: background var(--motion); }
  li + li { border-top: 1px solid var(--border); }
  li:hover { background: var(--panel); }
  .row { flex-wrap: wrap; gap: 2px 14px; }
  .name { color: var(--text); }
  code { flex: 1 1 160px; }
  /* The whole row is the link. */
  .hit::after { content: ''; position: absolute; inset: 0; }
</style>
