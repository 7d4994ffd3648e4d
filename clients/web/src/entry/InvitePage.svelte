<script lang="ts">
  import { account } from '../state/account.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import NewPassword from '../ui/NewPassword.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';
  import { inspect } from './inspect.ts';
  import Refused from './Refused.svelte';
  import TotpField from './TotpField.svelte';

  let { code }: { code: string } = $props();
  const attempt = new Attempt();
  let password = $state('');
  let totp = $state('');

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (await attempt.run(() => account.redeem(code, { password, totp }))) router.replace('/');
  }
</script>

{#await inspect(code)}
  <Door title="Invitation"><Waiting text="Checking the link…" /></Door>
{:then link}
  <Door title={link.recovery ? `Recover ${link.name}` : `Welcome, ${link.name}`}>
    <p class="muted">Choose the password that you will sign in with.</p>
    {#if link.recovery}<p class="caution">This also turns two-step sign-in off, and signs out every device of this account.</p>{/if}
    <form class="stack" {onsubmit}>
      <!-- For password managers, which save the name with the password. -->
      <input hidden readonly autocomplete="username" value={link.name} />
      <NewPassword bind:value={password} />
      {#if link.totp}<TotpField bind:value={totp} />{/if}
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <button class="primary" disabled={attempt.busy}>{link.recovery ? 'Recover the account' : 'Accept invitation'}</button>
    </form>
  </Door>
{:catch error}
  <Refused title="This invitation cannot be used" {error} />
{/await}
