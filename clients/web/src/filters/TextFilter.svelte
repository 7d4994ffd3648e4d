<script lang="ts">
  import { router } from '../state/router.svelte.ts';

  /** `name` is the parameter of the page's address that holds it. */
  let { label, name, suggestions }: { label: string; name: string; suggestions: string[] } = $props();
  const list = $props.id();
</script>

<label>
  {label}
  <input bind:value={() => router.param(name), (value) => router.setParam(name, value)} {list} placeholder="Any" autocapitalize="none" spellcheck="false" />
</label>
<datalist id={list}>
  {#each new Set(suggestions) as value (value)}<option {value}></option>{/each}
</datalist>
