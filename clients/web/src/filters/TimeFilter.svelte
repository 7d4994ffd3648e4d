<script lang="ts">
  import { router } from '../state/router.svelte.ts';
  import ChoiceFilter from './ChoiceFilter.svelte';
  import { SPANS } from './filters.ts';

  /** With `range`, the person may also give both ends. */
  let { range = false }: { range?: boolean } = $props();
  const spans = Object.entries(SPANS).map(([value, { words }]): [string, string] => [value, words]);
</script>

{#snippet end(label: string, name: string)}
  <label>{label} <input type="datetime-local" bind:value={() => router.param(name), (value) => router.setParam(name, value)} /></label>
{/snippet}

<ChoiceFilter label="When" name="when" any="Any time" choices={range ? [...spans, ['between', 'Between…']] : spans} />
{#if range && router.param('when') === 'between'}
  {@render end('From', 'since')}
  {@render end('To', 'until')}
{/if}

<style>
  @media (max-width: 760px) {
    label { grid-column: 1 / -1; }
  }
</style>
