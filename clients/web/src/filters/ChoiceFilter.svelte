<script lang="ts">
  import { router } from '../state/router.svelte.ts';

  /** `name` is the parameter of the page's address that holds it. Each choice is a value and its words. */
  let { label, name, choices, any = 'Any' }: { label: string; name: string; choices: [string, string][]; any?: string } = $props();
  const chosen = $derived(router.param(name));
</script>

<label>
  {label}
  <select bind:value={() => chosen, (value) => router.setParam(name, value)}>
    <option value="">{any}</option>
    {#each choices as [value, words] (value)}<option {value}>{words}</option>{/each}
    {#if chosen && !choices.some(([value]) => value === chosen)}<option>{chosen}</option>{/if}
  </select>
</label>
