<script lang="ts">
  import { hasCode } from '@ptyline/protocol';
  import { arrival } from '../state/arrival.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import Refused from './Refused.svelte';
  import { setOut, takeTrip } from './sso.ts';

  const trip = takeTrip();
  const arriving = arrival.fromProvider(trip);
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
