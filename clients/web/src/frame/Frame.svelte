<script lang="ts">
  import { untrack } from 'svelte';
  import MissingPage from '../pages/MissingPage.svelte';
  // Not lazy: what is typed while its script was on the way would go to the shell.
  import CommandPalette from '../palette/CommandPalette.svelte';
  import { palette } from '../palette/palette.svelte.ts';
  import { arrival } from '../state/arrival.svelte.ts';
  import { provideRelay, type Relay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { shortcutOf } from '../terminal/shortcuts.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Lazy from './Lazy.svelte';
  import Navigation from './Navigation.svelte';
  import { PAGES, PAGES_OF_ONE } from './pages.ts';
  import { sidebar } from './sidebar.svelte.ts';

  let { relay }: { relay: Relay } = $props();
  provideRelay(untrack(() => relay));

  const [, kind = '', id = ''] = $derived(/^\/(\w+)\/([^/]+)$/.exec(router.place.path) ?? []);
  const loadOne = $derived(PAGES_OF_ONE.get(kind));
  const page = $derived(PAGES.find(({ path }) => path === router.place.path));

  $effect.pre(() => {
    void router.place;
    sidebar.uncover();
  });

  function onkeydown(event: KeyboardEvent): void {
    if (event.key === 'Escape') sidebar.uncover();
    if (shortcutOf(event) !== 'palette' || event.defaultPrevented) return;
    event.preventDefault();
    if (!document.querySelector('dialog[open]')) palette.showing = 'commands';
  }
</script>

<svelte:window {onkeydown} />

<div class="frame">
  <aside hidden={!sidebar.shown} class={{ covering: sidebar.covering }}><Navigation /></aside>
  {#if sidebar.covering}<button class="scrim" aria-label="Close the sidebar" onclick={() => sidebar.uncover()}></button>{/if}
  <main inert={sidebar.covering}>
    {#if arrival.underWay}
      <Waiting text="Opening your shell…" />
    {:else if page}
      <Lazy load={page.load}>{#snippet children(Page)}<Page />{/snippet}</Lazy>
    {:else if loadOne}
      <Lazy load={loadOne} what="the terminal">{#snippet children(Page)}{#key id}<Page {id} />{/key}{/snippet}</Lazy>
    {:else}
      <MissingPage />
    {/if}
  </main>
</div>
{#if palette.showing}<CommandPalette />{/if}

<style>
  .frame { position: fixed; inset: 0; display: flex; }
  aside { flex: none; width: 232px; border-right: 1px solid var(--border); background: var(--panel); }
  .covering { position: absolute; inset: 0 auto 0 0; z-index: 41; width: min(290px, 84vw); box-shadow: var(--shadow); }
  .scrim, .scrim:hover { position: absolute; inset: 0; z-index: 40; width: 100%; height: 100%; border: 0; border-radius: 0; background: #0008; }
  main { display: flex; flex: 1; flex-direction: column; min-width: 0; }
</style>
