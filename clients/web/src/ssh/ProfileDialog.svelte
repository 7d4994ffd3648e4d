<script lang="ts">
  import type { SshProfile } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import NameField from '../ui/NameField.svelte';
  import { ProfileForm } from './form.svelte.ts';
  import Pair from './Pair.svelte';
  import { Where } from './where.svelte.ts';
  import WhereFields from './WhereFields.svelte';

  let { profile, onsaved, onclose }: { profile: SshProfile | null; onsaved: (saved: SshProfile) => void; onclose: () => void } = $props();
  const relay = useRelay();
  const before = untrack(() => profile);
  let where = $state.raw(new Where(relay, before));
  const form = new ProfileForm(before, untrack(() => where));
  const literal = { autocomplete: 'off', autocapitalize: 'none', spellcheck: false } as const;
  let saved: SshProfile | undefined;

  /** What follows may open a dialog of its own, so it waits until this one has gone. */
  function closed(): void {
    if (saved) onsaved(saved);
    onclose();
  }
</script>

<FormDialog title={before ? `Edit ${before.name}` : 'Add an SSH profile'} verb={before ? 'Save' : 'Add'} action={async () => (saved = await form.save(relay.client))} onclose={closed}>
  <label>
    Server
    <input bind:value={form.address} required placeholder="user@server:port, or a Host of the ssh config" {...literal} />
  </label>
  <NameField bind:value={form.name} required={before !== null} placeholder="By default the server's" />
  <WhereFields bind:where />
  <Pair>
    <label>
      Stored secret
      <select bind:value={form.kind}>
        <option value="none">None</option>
        <option value="password">A password</option>
        <option value="passphrase">A key's passphrase</option>
      </select>
    </label>
    {#if form.kind !== 'none'}
      <label>
        {form.kind === 'password' ? 'Password' : 'Passphrase'}
        <input type="password" bind:value={form.secret} required={!form.keepsSecret} placeholder={form.keepsSecret ? 'Unchanged' : ''} autocomplete="new-password" />
      </label>
    {/if}
  </Pair>
  {#if form.kind === 'none'}
    <p class="hint">The host logs in with its own keys and agent.</p>
  {:else}
    <p class="hint">
      {before?.secret === form.kind && !form.keepsSecret ? 'The stored one was for the old settings, so give it again.' : "It is stored encrypted and never shown. The workspace's operators can log in with it."}
    </p>
  {/if}
  <details open={Boolean(before?.jump ?? before?.identity)}>
    <summary>Key file and jump hosts</summary>
    <Pair>
      <label>Key file on the host <input bind:value={form.identity} placeholder="~/.ssh/id_ed25519" {...literal} /></label>
      <label>Jump hosts <input bind:value={form.jump} placeholder="user@bastion:port" {...literal} /></label>
    </Pair>
  </details>
</FormDialog>

<style>
  summary { color: var(--muted); cursor: pointer; }
  details[open] summary { margin-bottom: 10px; }
</style>
