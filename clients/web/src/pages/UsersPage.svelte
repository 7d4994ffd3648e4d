<script lang="ts">
  import type { User } from '@ptyline/protocol';
  import Page from '../frame/Page.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Moment from '../ui/Moment.svelte';
  import Table from '../ui/Table.svelte';
  import InviteDialog from './InviteDialog.svelte';

  const relay = useRelay();
  let inviting = $state.raw<{ user?: User } | null>(null);
  let resetting = $state.raw<User | null>(null);
  let removing = $state.raw<User | null>(null);
</script>

<Page title="Users" needs={[relay.users]}>
  {#snippet actions()}
    {#if relay.me.admin}
      <button class="primary" disabled={!relay.online} onclick={() => (inviting = {})}><Icon name="plus" />Invite user</button>
    {/if}
  {/snippet}

  <p class="muted">A user sees only their own sessions and those of their workspaces. Relay admins invite and remove users.</p>
  <Table headings={['User', 'Password', 'Added']} actions>
    {#each relay.users.items as user (user.id)}
      <tr>
        <td>
          <span class="row">
            <Avatar name={user.name} />
            <span class="name">{user.name}</span>
            {#if user.admin}<span class="tag">admin</span>{/if}
            {#if user.sso}<span class="tag wide-only">single sign-on</span>{/if}
            {#if user.totp}<span class="tag wide-only">two-step</span>{/if}
            {#if user.id === relay.me.id}<span class="tag">you</span>{/if}
          </span>
        </td>
        <td class="wide-only muted">{user.hasPassword ? 'set' : user.sso ? 'none' : 'not set yet'}</td>
        <td class="wide-only muted"><Moment time={user.createdAt} /></td>
        <td class="actions">
          {#if relay.me.admin && user.id !== relay.me.id}
            {#if user.totp}<button class="plain" aria-label="Reset two-step sign-in for {user.name}" onclick={() => (resetting = user)}>Reset two-step</button>{/if}
            <button class="plain" aria-label="New link for {user.name}" onclick={() => (inviting = { user })}>New link</button>
            <button class="plain danger" aria-label="Remove {user.name}" onclick={() => (removing = user)}>Remove</button>
          {/if}
        </td>
      </tr>
    {/each}
  </Table>
</Page>

{#if inviting}<InviteDialog user={inviting.user} onclose={() => (inviting = null)} />{/if}
{#if resetting}
  {const { id, name } = $derived(resetting)}
  <FormDialog title="Reset two-step sign-in for {name}?" verb="Reset" danger action={() => relay.client.call('totp.reset', { user: id })} onclose={() => (resetting = null)}>
    <p>They will sign in without a code until they turn it on again. Make sure that it is {name} who asks.</p>
  </FormDialog>
{/if}
{#if removing}
  {const { id, name } = $derived(removing)}
  <FormDialog title="Remove {name}?" verb="Remove" danger action={() => relay.client.call('user.remove', { user: id })} onclose={() => (removing = null)}>
    <p>Their tokens, memberships and hosts go with them, and their live views are cut. This cannot be undone.</p>
  </FormDialog>
{/if}
