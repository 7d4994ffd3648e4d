<script lang="ts">
  import { post } from '@ptyline/client';
  import { hasCode } from '@ptyline/protocol';
  import { RELAY_URL } from '../address.ts';
  import { account } from '../state/account.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import NameField from '../ui/NameField.svelte';
  import Door from './Door.svelte';
  import SsoButton from './SsoButton.svelte';
  import TotpField from './TotpField.svelte';

  let { reason }: { reason: string | null } = $props();
  const attempt = new Attempt();
  const sso = post(RELAY_URL, 'sso.describe', {}).catch(() => null);
  let name = $state('');
  let password = $state('');
  let totp = $state('');
  let secondStep = $state(false);
  const problem = $derived(attempt.error ?? (secondStep ? null : reason));

  function onsubmit(event: SubmitEvent): void {
    event.preventDefault();
    void attempt.run(() =>
      account.signIn(name.trim(), password, totp).catch((error: unknown) => {
        if (secondStep || !hasCode(error, 'totp_required')) throw error;
        secondStep = true;
      }),
    );
  }

  function back(): void {
    [secondStep, password, totp, attempt.error] = [false, '', '', null];
  }
</script>

<Door title={secondStep ? `Sign in as ${name.trim()}` : 'Sign in'}>
  {#if problem}<p class="problem" role="alert">{problem}</p>{/if}
  {#if secondStep}
    <form class="stack" {onsubmit}>
      <TotpField bind:value={totp} focus />
      <button class="primary" disabled={attempt.busy}>Sign in</button>
      <button type="button" onclick={back}>Back</button>
    </form>
    <p class="hint">Lost both? An admin of this relay can turn two-step sign-in off. Its owner runs <code>ptyline recover</code> on its machine.</p>
  {:else}
    {#await sso then described}
      {#if described?.provider}
        <SsoButton purpose="sign in" url={described.url} {attempt} label="Continue with {described.provider}" />
        <p class="or hint">or</p>
      {/if}
    {/await}
    <form class="stack" {onsubmit}>
      <NameField bind:value={name} autocomplete="username" autofocus />
      <label>Password <input type="password" bind:value={password} required autocomplete="current-password" /></label>
      <button class="primary" disabled={attempt.busy}>Sign in</button>
    </form>
    <p class="hint">No password? Scan the QR code from the Account page of a device that is signed in, or ask an admin for an invitation. The owner runs <code>ptyline recover</code> on the relay's machine.</p>
  {/if}
</Door>

<style>
  .or { display: flex; align-items: center; gap: 10px; }
  .or::before, .or::after { flex: 1; border-top: 1px solid var(--border); content: ''; }
  code { white-space: nowrap; }
</style>
