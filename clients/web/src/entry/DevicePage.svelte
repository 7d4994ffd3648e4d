<script lang="ts">
  import { account } from '../state/account.svelte.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import LoginPage from './LoginPage.svelte';
  import PairingQuestion from './PairingQuestion.svelte';

  let { code }: { code: string } = $props();
  const standing = $derived(account.standing);
  if (account.standing.status === 'unknown') void account.resume();
</script>

{#if standing.status === 'in'}
  <PairingQuestion relay={standing.relay} {code} />
{:else if standing.status === 'out'}
  <LoginPage reason={standing.reason} />
{:else}
  <Door title="Sign in a CLI">
    {#if standing.status === 'unreachable'}<p class="problem" role="alert">{standing.reason}</p>{/if}
    <Waiting text="Connecting…" />
  </Door>
{/if}
