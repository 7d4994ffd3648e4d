<script lang="ts">
  import { hasCode } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { arrival } from '../state/arrival.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import Refused from './Refused.svelte';
  import { setOut, takeTrip } from './sso.ts';

  let { code }: { code: string } = $props();
  const trip = takeTrip();
  const { query } = router.place;
  // The answer leaves the address. A fragment that a provider added stays, since a change of it starts this page anew.
  router.replace(untrack(() => `/sso${code && `#${code}`}`));
  const arriving = arrival.fromProvider(trip, query);
</script>

{#await arriving}
  <Door title="Single sign-on"><Waiting text="Signing in…" /></Door>
{:catch error}
  <Refused title="Single sign-on failed" {error} back={trip?.next ?? '/'} label={trip?.purpose === 'connect' ? 'Back to your account' : 'Go to sign in'}>
    {#if trip && hasCode(error, 'forbidden', 'conflict')}
      <button onclick={() => notices.report(setOut(trip.purpose, { next: trip.next, afresh: true }))}>Use another account</button>
    {/if}
  </Refused>
{/await}
