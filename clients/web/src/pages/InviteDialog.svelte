<script lang="ts">
  import type { Output, Role, User } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Moment from '../ui/Moment.svelte';
  import NameField from '../ui/NameField.svelte';
  import RoleSelect from '../ui/RoleSelect.svelte';

  /** Without `user`, it creates one. */
  let { user, onclose }: { user: User | undefined; onclose: () => void } = $props();
  const relay = useRelay();
  const places = $derived(relay.places.filter((place) => !place.private && place.role === 'admin'));
  let name = $state('');
  let workspace = $state('');
  let role = $state<Role>('operator');
  let admin = $state(false);
  let invitation = $state.raw<Output<'user.add'>>();

  async function invite(): Promise<void> {
    invitation = await (user
      ? relay.client.call('user.invite', { user: user.id })
      : relay.client.call('user.add', { name, admin, workspace: workspace || undefined, role }));
  }
</script>

<FormDialog title={user ? `New link for ${user.name}` : 'Invite a user'} verb="Create link" action={invite} {onclose}>
  {#if user}
    <p>Whoever opens the link chooses a new password for {user.name}.</p>
  {:else}
    <NameField bind:value={name} />
    {#if places.length > 0}
      <label>
        Workspace
        <select bind:value={workspace}>
          <option value="">None for now</option>
          {#each places as place (place.id)}<option value={place.id}>{place.name}</option>{/each}
        </select>
      </label>
    {/if}
    {#if workspace}<RoleSelect bind:value={role} />{/if}
    <label class="check"><input type="checkbox" bind:checked={admin} />Relay admin: manages users and their tokens</label>
  {/if}

  {#snippet result()}
    {#if invitation}
      <p>Send this link to {invitation.name}. It is shown only now.</p>
      <Copyable what="link" text={invitation.link} />
      <p class="hint">It works once, and expires <Moment time={invitation.expiresAt} />.</p>
    {/if}
  {/snippet}
</FormDialog>
