<script lang="ts">
  import { onMount } from 'svelte';
  import { MOST_MATCHES, type Search } from '../terminal/search.svelte.ts';
  import Icon from '../ui/Icon.svelte';

  let { search }: { search: Search } = $props();
  let input = $state<HTMLInputElement>();

  const tally = $derived.by(() => {
    const { index, count } = search.found;
    if (!search.text) return '';
    if (count >= MOST_MATCHES) return `${MOST_MATCHES}+`;
    return count === 0 ? 'No match' : index < 0 ? String(count) : `${index + 1} of ${count}`;
  });

  export function focus(): void {
    input?.focus();
    input?.select();
  }

  onMount(() => {
    focus();
    search.look(search.text);
  });

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'Escape') search.close();
    else if (event.key !== 'Enter') return;
    else if (event.shiftKey) search.next();
    else search.previous();
    event.preventDefault();
  }
</script>

<div class="floating row" role="search">
  <input
    aria-label="Find" placeholder="Find" autocapitalize="none" spellcheck="false"
    bind:this={input} bind:value={() => search.text, (text) => search.look(text)} {onkeydown}
  />
  <output class="hint">{tally}</output>
  <button class="plain square" aria-label="Match case" title="Match case" aria-pressed={search.matchCase} onclick={() => search.look(search.text, !search.matchCase)}>Aa</button>
  <button class="plain square" aria-label="Earlier match" title="Earlier (Enter)" onclick={() => search.previous()}><Icon name="up" /></button>
  <button class="plain square" aria-label="Later match" title="Later (Shift+Enter)" onclick={() => search.next()}><Icon name="down" /></button>
  <button class="plain square" aria-label="Close find" title="Close (Escape)" onclick={() => search.close()}><Icon name="close" /></button>
</div>

<style>
  div { gap: 2px; padding: 5px; }
  input { width: 190px; }
  output { flex: none; min-width: 70px; padding: 0 4px; text-align: center; white-space: nowrap; }
</style>
