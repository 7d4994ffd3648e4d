<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import TotpField from '../entry/TotpField.svelte';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import QrCode from '../ui/QrCode.svelte';
  import { counted } from '../wording.ts';
  import RecoveryCodes from './RecoveryCodes.svelte';
  import Setting from './Setting.svelte';

  let { on }: { on: Output<'account.describe'>['totp'] } = $props();
  const relay = useRelay();
  const { client } = relay;
  let made = $state.raw<Output<'totp.begin'> | null>(null);
  let changing = $state<'renew' | 'disable' | null>(null);
  let totp = $state('');
  let current = $state('');
  let codes = $state.raw<string[]>([]);

  const begin = async (): Promise<unknown> => (made = await client.call('totp.begin', {}));
  const confirm = async (): Promise<unknown> => (codes = (await client.call('totp.confirm', { totp, current })).recoveryCodes);
  const renew = async (): Promise<unknown> => (codes = (await client.call('totp.renew', { totp })).recoveryCodes);

  function onclose(): void {
    [made, changing, totp, current, codes] = [null, null, '', '', []];
  }
</script>

{#snippet result()}<RecoveryCodes {codes} />{/snippet}

<Setting
  title="Two-step sign-in"
  hint={on ? `On, with ${counted(on.recoveryCodesLeft, 'recovery code')} left.` : 'Off. With it on, signing in also takes a code from an authenticator app.'}
>
  {#if on}
    <div class="row">
      <button disabled={!relay.online} onclick={() => (changing = 'renew')}>New recovery codes</button>
      <button disabled={!relay.online} onclick={() => (changing = 'disable')}>Turn off</button>
    </div>
  {:else}
    <button disabled={!relay.online} onclick={() => notices.report(begin())}>Turn on</button>
  {/if}

  {#if made}
    <FormDialog title="Two-step sign-in" verb="Turn on" action={confirm} {onclose} {result}>
      <p>Scan this with an authenticator app, or enter the key there.</p>
      <QrCode text={made.uri} label="QR code of the key" />
      <Copyable what="key" text={made.secret} />
      <label>Code from the app <input bind:value={totp} required maxlength="64" inputmode="numeric" autocomplete="one-time-code" /></label>
      {#if relay.me.hasPassword}
        <label>Current password <input type="password" bind:value={current} required autocomplete="current-password" /></label>
      {/if}
    </FormDialog>
  {:else if changing === 'renew'}
    <FormDialog title="New recovery codes" verb="Replace them" action={renew} {onclose} {result}>
      <p>The ones that you have now will stop working.</p>
      <TotpField bind:value={totp} />
    </FormDialog>
  {:else if changing === 'disable'}
    <FormDialog title="Turn off two-step sign-in?" verb="Turn off" danger action={() => client.call('totp.disable', { totp })} {onclose}>
      <TotpField bind:value={totp} />
    </FormDialog>
  {/if}
</Setting>
