<script lang="ts">
  import type { Output } from '@ptyline/protocol';
  import { RELAY_URL } from '../address.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';

  const DAY = 86_400_000;
  const LIFETIMES = { '1 hour': DAY / 24, '1 day': DAY, '30 days': 30 * DAY, '90 days': 90 * DAY, '1 year': 365 * DAY };

  let { onclose }: { onclose: () => void } = $props();
  const relay = useRelay();
  let label = $state('');
  let ttlMs = $state(30 * DAY);
  let user = $state('');
  let issued = $state.raw<Output<'token.create'>>();

  async function create(): Promise<void> {
    issued = await relay.client.call('token.create', { label, ttlMs, user: user || undefined });
  }
</script>

<FormDialog title="New token" verb="Create" action={create} {onclose}>
  <label>Label <input bind:value={label} required maxlength="128" placeholder="What it is for" /></label>
  <label>
    Lasts
    <select bind:value={ttlMs}>
      {#each Object.entries(LIFETIMES) as [name, ms] (ms)}<option value={ms}>{name}</option>{/each}
    </select>
  </label>
  {#if relay.me.admin && relay.users.items.length > 1}
    <label>
      Acts as
      <select bind:value={user}>
        <option value="">{relay.me.name} (you)</option>
        {#each relay.users.items.filter(({ id }) => id !== relay.me.id) as { id, name } (id)}<option value={id}>{name}</option>{/each}
      </select>
    </label>
    {#if user}<p class="hint">They will see this token in their list, with your name on it.</p>{/if}
  {/if}

  {#snippet result()}
    <p>Copy the token now. It is not stored, so it cannot be shown again.</p>
    <Copyable what="token" text={issued?.token ?? ''} />
    <p class="hint">Give it to the CLI as <code>PTYLINE_TOKEN</code>, with <code>PTYLINE_URL={RELAY_URL}</code>.</p>
  {/snippet}
</FormDialog>
