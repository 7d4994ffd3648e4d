<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import SsoButton from '../entry/SsoButton.svelte';
  import { Attempt } from '../state/attempt.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Setting from './Setting.svelte';

  let { sso }: { sso: NonNullable<Output<'account.describe'>['sso']> } = $props();
  const relay = useRelay();
  const attempt = new Attempt();
  let disconnecting = $state(false);
</script>

<Setting title="Single sign-on" hint={sso.connectedAs ? `Connected to ${sso.connectedAs} at ${sso.provider}.` : `Connect your account at ${sso.provider} to sign in with it.`}>
  {#if sso.connectedAs}
    <button disabled={!relay.online} onclick={() => (disconnecting = true)}>Disconnect</button>
  {:else}
    <SsoButton purpose="connect" url={sso.url} {attempt} label="Connect" />
  {/if}
  {#if attempt.error}<p class="problem" role="alert">{attempt.error}</p>{/if}
  {#if disconnecting}
    <FormDialog title="Disconnect single sign-on?" verb="Disconnect" danger action={() => relay.client.call('sso.disconnect', {})} onclose={() => (disconnecting = false)}>
      <p>You will sign in with your password. Devices that are signed in stay so.</p>
    </FormDialog>
  {/if}
</Setting>

<style>
  .problem { flex-basis: 100%; }
</style>
