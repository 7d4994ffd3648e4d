<script lang="ts">
  import { untrack, type Component } from 'svelte';
  import AgentsPage from '../agents/AgentsPage.svelte';
  import ApprovalsPage from '../agents/ApprovalsPage.svelte';
  import AccountPage from '../pages/AccountPage.svelte';
  import AuditPage from '../pages/AuditPage.svelte';
  import HostsPage from '../pages/HostsPage.svelte';
  import MissingPage from '../pages/MissingPage.svelte';
  import SessionsPage from '../pages/SessionsPage.svelte';
  import TokensPage from '../pages/TokensPage.svelte';
  import UsersPage from '../pages/UsersPage.svelte';
  import WorkspacesPage from '../pages/WorkspacesPage.svelte';
  import CommandsPage from '../recordings/CommandsPage.svelte';
  import RecordingsPage from '../recordings/RecordingsPage.svelte';
  import SearchPage from '../recordings/SearchPage.svelte';
  import { loadReviewPage, loadSessionPage } from '../session/load.ts';
  import { arrival } from '../state/arrival.svelte.ts';
  import { provideRelay, type Relay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Empty from '../ui/Empty.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Navigation from './Navigation.svelte';
  import { sidebar } from './sidebar.svelte.ts';

  const PAGES: Record<string, Component> = {
    '/': SessionsPage,
    '/account': AccountPage,
    '/agents': AgentsPage,
    '/approvals': ApprovalsPage,
    '/audit': AuditPage,
    '/commands': CommandsPage,
    '/hosts': HostsPage,
    '/recordings': RecordingsPage,
    '/search': SearchPage,
    '/tokens': TokensPage,
    '/users': UsersPage,
    '/workspaces': WorkspacesPage,
  };

  let { relay }: { relay: Relay } = $props();
  provideRelay(untrack(() => relay));

  const [, kind, sessionId] = $derived(/^\/(s|review)\/([\w-]+)$/.exec(router.place.path) ?? []);
  const sessionPage = loadSessionPage();
  const reviewing = $derived(kind === 'review');
  const terminalPage = $derived(reviewing ? loadReviewPage() : sessionPage);
  const Page = $derived(PAGES[router.place.path] ?? MissingPage);

  $effect.pre(() => {
    void router.place;
    sidebar.uncover();
  });
</script>

<svelte:window onkeydown={({ key }) => key === 'Escape' && sidebar.uncover()} />

<div class="frame">
  <aside hidden={!sidebar.shown} class={{ covering: sidebar.covering }}><Navigation /></aside>
  {#if sidebar.covering}<button class="scrim" aria-label="Close the sidebar" onclick={() => sidebar.uncover()}></button>{/if}
  <main inert={sidebar.covering}>
    {#if arrival.underWay}
      <Waiting text="Opening your shell…" />
    {:else if sessionId}
      {#await terminalPage}
        <Waiting text="Loading the terminal…" />
      {:then TerminalPage}
        {#key sessionId}<TerminalPage id={sessionId} />{/key}
      {:catch}
        <Empty icon="terminal" title="The terminal did not load">
          <p>The relay is unreachable, or has been upgraded.</p>
          <button onclick={() => location.reload()}>Reload</button>
        </Empty>
      {/await}
    {:else}
      <Page />
    {/if}
  </main>
</div>

<style>
  .frame { position: fixed; inset: 0; display: flex; }
  aside { flex: none; width: 232px; border-right: 1px solid var(--border); background: var(--panel); }
  .covering { position: absolute; inset: 0 auto 0 0; z-index: 41; width: min(290px, 84vw); box-shadow: var(--shadow); }
  .scrim, .scrim:hover { position: absolute; inset: 0; z-index: 40; width: 100%; height: 100%; border: 0; border-radius: 0; background: #0008; }
  main { display: flex; flex: 1; flex-direction: column; min-width: 0; }
</style>
