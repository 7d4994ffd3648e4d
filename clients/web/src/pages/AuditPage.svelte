<script lang="ts">
  import Page from '../frame/Page.svelte';
  import { AuditTrail, type AuditFilter } from '../state/audit-trail.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { ACTIONS } from './audit-actions.ts';
  import AuditTable from './AuditTable.svelte';

  const HOUR = 3_600_000;
  const SPANS = { 'Any time': 0, 'Last hour': HOUR, 'Last day': 24 * HOUR, 'Last 7 days': 168 * HOUR, 'Last 30 days': 720 * HOUR };
  const GROUPS = Object.keys(ACTIONS).map((action) => action.replace(/\..*/, ''));
  const TYPING_PAUSE_MS = 200;

  const relay = useRelay();
  const trail = new AuditTrail(relay.client);
  const filter = $state<AuditFilter>({ session: new URLSearchParams(router.place.query).get('session') ?? '', actor: '', action: '', outcome: '', within: 0 });

  $effect(() => {
    if (!relay.online) return;
    const wanted = { ...filter };
    const timer = setTimeout(() => trail.load(wanted), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
</script>

{#snippet field(label: string, key: 'session' | 'actor' | 'action', suggestions: string[])}
  <label>{label} <input bind:value={filter[key]} list="audit-{key}" placeholder="Any" autocapitalize="none" spellcheck="false" /></label>
  <datalist id="audit-{key}">
    {#each new Set(suggestions) as value (value)}<option {value}></option>{/each}
  </datalist>
{/snippet}

<Page title="Audit log">
  {#snippet actions()}
    <button disabled={trail.busy || !relay.online} onclick={() => trail.load(filter)}>Refresh</button>
  {/snippet}

  <div class="filters" role="search">
    {@render field('Who', 'actor', [...relay.users.items, ...relay.agents.items].map(({ name }) => name))}
    {@render field('Action', 'action', [...GROUPS, ...trail.rows.map(({ action }) => action)].sort())}
    {@render field('Session', 'session', relay.sessions.items.map(({ name }) => name))}
    <label>
      Outcome
      <select bind:value={filter.outcome}><option value="">Any</option><option value="ok">Done</option><option value="refused">Refused</option></select>
    </label>
    <label>
      When
      <select bind:value={filter.within}>
        {#each Object.entries(SPANS) as [name, ms] (ms)}<option value={ms}>{name}</option>{/each}
      </select>
    </label>
  </div>

  {#if trail.error}
    <p class="problem" role="alert">{trail.error}</p>
  {:else if !trail.loaded}
    <Waiting text="Loading…" />
  {:else if trail.rows.length === 0}
    <Empty icon="audit" title="Nothing matches"><p>Names must match in full. You see your own actions, and those in your workspaces.</p></Empty>
  {:else}
    <AuditTable rows={trail.rows} />
    {#if trail.more}<button class="older" disabled={trail.busy} onclick={() => trail.load(filter, trail.rows)}>Load older</button>{/if}
  {/if}
</Page>

<style>
  .filters { display: grid; grid-template-columns: repeat(auto-fit, minmax(108px, 1fr)); gap: 10px; }
  .older { justify-self: center; }
</style>
