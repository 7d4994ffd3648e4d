<script lang="ts">
  import { untrack } from 'svelte';
  import Door from './entry/Door.svelte';
  import EntryPage from './entry/EntryPage.svelte';
  import LoginPage from './entry/LoginPage.svelte';
  import { ENTRY_PAGES } from './entry/pages.ts';
  import Frame from './frame/Frame.svelte';
  import { account } from './state/account.svelte.ts';
  import { arrival } from './state/arrival.svelte.ts';
  import { router } from './state/router.svelte.ts';
  import { theme } from './state/theme.svelte.ts';
  import Notices from './ui/Notices.svelte';
  import Waiting from './ui/Waiting.svelte';

  const standing = $derived(account.standing);

  $effect(() => {
    document.documentElement.dataset.scheme = theme.scheme;
  });

  $effect(() => {
    const { path, fragment } = router.place;
    untrack(() => {
      if (path === '/login' && fragment) return void arrival.follow(fragment);
      if (path === '/login') router.replace('/');
      else if (!ENTRY_PAGES[path] && standing.status === 'unknown' && !arrival.underWay) void account.resume();
    });
  });
</script>

{#if ENTRY_PAGES[router.place.path]}
  <EntryPage />
{:else if standing.status === 'in'}
  {#key standing.relay}<Frame relay={standing.relay} />{/key}
{:else if standing.status === 'unreachable'}
  <Door title="The relay is not answering">
    <p class="problem" role="alert">{standing.reason}</p>
    <p class="hint">This page keeps trying. Your sessions run on without the relay.</p>
  </Door>
{:else if standing.status === 'out' && !arrival.underWay}
  <LoginPage reason={standing.reason} />
{:else}
  <Waiting text="Signing in…" />
{/if}
<Notices />
