<script lang="ts">
  import { arrival } from '../state/arrival.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import { inspect } from './inspect.ts';
  import Refused from './Refused.svelte';
  import TotpField from './TotpField.svelte';

  let { code }: { code: string } = $props();
  const attempt = new Attempt();
  let totp = $state('');

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    void attempt.run(() => arrival.confirm(code, totp));
  }
</script>

<!-- It takes a press, so that a scanner's preview does not use the link up, and nobody is signed in unawares. -->
{#await inspect(code)}
  <Door title="Sign in"><Waiting text="Checking the link…" /></Door>
{:then link}
  <Door title="Sign in as {link.name}">
    <form class="stack" {onsubmit}>
      {#if link.totp}
        <TotpField bind:value={totp} focus />
      {:else}
        <p class="muted">This device will stay signed in to {location.host} as <span class="name">{link.name}</span>. Go on only if that is your account.</p>
      {/if}
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <button class="primary" disabled={attempt.busy}>Sign in</button>
    </form>
  </Door>
{:catch error}
  <Refused title="This link cannot be used" {error} />
{/await}
