<script lang="ts">
  import { aboutAccount } from '../account/answer.svelte.ts';
  import Devices from '../account/Devices.svelte';
  import Setting from '../account/Setting.svelte';
  import SsoSetting from '../account/SsoSetting.svelte';
  import TotpSetting from '../account/TotpSetting.svelte';
  import Page from '../frame/Page.svelte';
  import { account } from '../state/account.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { theme, THEME_CHOICES } from '../state/theme.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NewPassword from '../ui/NewPassword.svelte';
  import Problem from '../ui/Problem.svelte';

  const relay = useRelay();
  const ways = aboutAccount(relay, () => relay.client.call('account.describe', {}));
  const verb = $derived(relay.me.hasPassword ? 'Change password' : 'Set password');
  let changing = $state(false);
  let current = $state('');
  let password = $state('');

  async function save(): Promise<void> {
    await relay.client.call('auth.password', { password, current: current || undefined });
    await relay.users.refresh();
    notices.show({ text: 'Your password is saved.' });
  }

  function onclose(): void {
    changing = false;
    current = password = '';
  }
</script>

<Page title="Account">
  {#if ways.error}<Problem text={ways.error.message} retry={() => ways.refresh()} />{/if}
  <div class="card">
    <Setting title={relay.me.name} hint="{relay.me.admin ? 'An admin' : 'A user'} of this relay. Signing out leaves your sessions running.">
      <button onclick={() => notices.report(account.signOut())}>Sign out</button>
    </Setting>
    <Setting title="Password" hint={relay.me.hasPassword ? 'You can sign in with your name and password.' : `You have none, so you sign in by ${relay.me.sso ? 'single sign-on or ' : ''}a login link.`}>
      <button class={{ primary: !relay.me.hasPassword && !relay.me.sso }} disabled={!relay.online} onclick={() => (changing = true)}>{verb}</button>
    </Setting>
    {#if ways.value}<TotpSetting on={ways.value.totp} />{/if}
    {#if ways.value?.sso}<SsoSetting sso={ways.value.sso} />{/if}
    <Setting title="Theme" hint="For this browser.">
      <div class="row choices" role="group" aria-label="Theme">
        {#each THEME_CHOICES as choice (choice)}
          <button class="plain" aria-pressed={theme.choice === choice} onclick={() => theme.choose(choice)}>{choice}</button>
        {/each}
      </div>
    </Setting>
  </div>
  <Devices />
</Page>

{#if changing}
  <FormDialog title={verb} verb="Save" action={save} {onclose}>
    <input hidden readonly autocomplete="username" value={relay.me.name} />
    {#if relay.me.hasPassword}
      <label>Current password <input type="password" bind:value={current} required autocomplete="current-password" /></label>
    {/if}
    <NewPassword bind:value={password} />
    {#if relay.me.hasPassword}<p class="hint">This signs out your other devices.</p>{/if}
  </FormDialog>
{/if}

<style>
  .choices { flex: none; gap: 2px; padding: 2px; border: 1px solid var(--border); border-radius: 8px; }
  .choices button { text-transform: capitalize; }
</style>
