<script lang="ts">
  import { post } from '@ptyline/client';
  import { toPtylineError } from '@ptyline/protocol';
  import { href, RELAY_URL } from '../address.ts';
  import { account } from '../state/account.svelte.ts';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import NewPassword from '../ui/NewPassword.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import Door from './Door.svelte';

  let { code }: { code: string } = $props();
  const invitation = $derived(code ? post(RELAY_URL, 'auth.inspect', { code }) : Promise.reject(new Error('This link is cut short: the part after # is missing.')));
  const attempt = new Attempt();
  let password = $state('');

  async function onsubmit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    if (await attempt.run(() => account.redeem(code, password))) router.replace('/');
  }
</script>

{#await invitation}
  <Door title="Invitation"><Waiting text="Checking the link…" /></Door>
{:then { name }}
  <Door title="Welcome, {name}">
    <p class="muted">Choose the password that you will sign in with.</p>
    <form class="stack" {onsubmit}>
      <!-- For password managers, which save the name with the password. -->
      <input hidden readonly autocomplete="username" value={name} />
      <NewPassword bind:value={password} />
      {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
      <button class="primary" disabled={attempt.busy}>Accept invitation</button>
    </form>
  </Door>
{:catch error}
  <Door title="This invitation cannot be used">
    <p class="problem" role="alert">{toPtylineError(error).message}</p>
    <a class="button" href={href('/')}>Go to sign in</a>
  </Door>
{/await}
