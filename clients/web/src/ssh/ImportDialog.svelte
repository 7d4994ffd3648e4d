<script lang="ts">
  import { describeOffer } from '@ptyline/protocol';
  import { SvelteSet } from 'svelte/reactivity';
  import { Fetched } from '../state/fetched.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { Where } from './where.svelte.ts';
  import WhereFields from './WhereFields.svelte';

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let where = $state.raw(new Where(relay));
  const place = $derived({ host: where.host, workspace: where.workspace });
  const config = new Fetched(relay, async () => {
    const asked = place;
    return { ...asked, ...(await relay.client.call('ssh.offers', asked)) };
  });
  const shown = $derived(!config.error && config.value?.host === place.host && config.value.workspace === place.workspace ? config.value : null);
  const skipped = new SvelteSet<string>();
  const fresh = $derived(shown?.offers.filter(({ state }) => state === 'new').map(({ alias }) => alias) ?? []);
  const aliases = $derived(fresh.filter((alias) => !skipped.has(alias)));

  function choose(which: string[], wanted: boolean): void {
    for (const alias of which) skipped[wanted ? 'delete' : 'add'](alias);
  }
</script>

<FormDialog title="Import from an ssh config" verb="Import{aliases.length > 0 ? ` ${aliases.length}` : ''}" disabled={aliases.length === 0} action={() => relay.client.call('ssh.import', { ...place, aliases })} {onclose}>
  <WhereFields bind:where />
  {#if config.error}
    <Problem text={config.error.message} retry={() => config.refresh()} />
  {:else if !shown}
    <Waiting text="Reading the config…" />
  {:else if shown.offers.length === 0}
    <p class="muted"><code>{shown.file}</code> names no servers.</p>
  {:else}
    <div class="row">
      <p class="hint grow">From <code>{shown.file}</code>, which stays in use.</p>
      {#if fresh.length > 1}
        <button type="button" class="plain" onclick={() => choose(fresh, aliases.length === 0)}>Choose {aliases.length === 0 ? 'all' : 'none'}</button>
      {/if}
    </div>
    <ul class="stack">
      {#each shown.offers as offer (offer.alias)}
        {const said = $derived(describeOffer(offer))}
        <li>
          <label class="check">
            <input type="checkbox" disabled={offer.state !== 'new'} bind:checked={() => offer.state === 'new' && !skipped.has(offer.alias), (wanted) => choose([offer.alias], wanted)} />
            <span>{offer.alias} <span class="hint">{said.server}{said.state === 'new' ? '' : ` · ${said.state}`}</span></span>
          </label>
        </li>
      {/each}
    </ul>
  {/if}
</FormDialog>

<style>
  p, span { overflow-wrap: anywhere; }
  ul { gap: 8px; }
</style>
