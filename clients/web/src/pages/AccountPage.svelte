<script lang="ts">
  import Page from '../frame/Page.svelte';
  import { account } from '../state/account.svelte.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { theme, THEME_CHOICES } from '../state/theme.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NewPassword from '../ui/NewPassword.svelte';

  const relay = useRelay();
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
  <div class="card">
    <section class="row">
      <div class="grow"><h2>{relay.me.name}</h2><p class="hint">{relay.me.admin ? 'An admin' : 'A user'} of this relay. Signing out leaves your sessions running.</p></div>
      <button onclick={() => notices.report(account.signOut())}>Sign out</button>
    </section>
    <section class="row">
      <div class="grow">
        <h2>Password</h2>
        <p class="hint">{relay.me.hasPassword ? 'You sign in with your name and password.' : 'You have none yet, so you can sign in only by a login link.'}</p>
      </div>
      <button class={{ primary: !relay.me.hasPassword }} disabled={!relay.online} onclick={() => (changing = true)}>{verb}</button>
    </section>
    <section class="row">
      <div class="grow"><h2>Theme</h2><p class="hint">For this browser.</p></div>
      <div class="row choices" role="group" aria-label="Theme">
        {#each THEME_CHOICES as choice (choice)}
          <button class="plain" aria-pressed={theme.choice === choice} onclick={() => theme.choose(choice)}>{choice}</button>
        {/each}
      </div>
    </section>
  </div>
</Page>

{#if changing}
  <FormDialog title={verb} verb="Save" action={save} {onclose}>
    <input hidden readonly autocomplete="username" value={relay.me.name} />
    {#if relay.me.hasPassword}
      <label>Current password <input type="password" bind:value={current} required autocomplete="current-password" /></label>
    {/if}
    <NewPassword bind:value={password} />
    {#if relay.me.hasPassword}<p class="hint">This signs out your other logins.</p>{/if}
  </FormDialog>
{/if}

<style>
  section { gap: 16px; padding: 16px; }
  section + section { border-top: 1px solid var(--border); }
  .choices { flex: none; gap: 2px; padding: 2px; border: 1px solid var(--border); border-radius: 8px; }
  .choices button { text-transform: capitalize; }
</style>
