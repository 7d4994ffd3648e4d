<script lang="ts">
  import { arrival } from '../state/arrival.svelte.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import Refused from './Refused.svelte';
  import { takeTrip } from './sso.ts';

  const trip = takeTrip();
  const arriving = arrival.fromProvider(trip);
</script>

{#await arriving}
  <Door title="Single sign-on"><Waiting text="Signing in…" /></Door>
{:catch error}
  <Refused title="Single sign-on failed" {error} back={trip?.next ?? '/'} label={trip?.purpose === 'connect' ? 'Back to your account' : 'Go to sign in'} />
{/await}
