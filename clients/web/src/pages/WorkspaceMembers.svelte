<script lang="ts">
  import type { Role, Workspace } from '@ptyline/protocol';
  import { href } from '../address.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import Avatar from '../ui/Avatar.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import RoleSelect from '../ui/RoleSelect.svelte';

  const ROLES: Role[] = ['observer', 'operator', 'admin'];

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const outsiders = $derived(relay.users.items.filter((user) => !workspace.members.some(({ name }) => name === user.name)));
  let adding = $state<{ user: string; role: Role } | null>(null);
  let removing = $state<string | null>(null);

  const setRole = (member: { user: string; role: Role }) => relay.client.call('workspace.add', { workspace: workspace.id, ...member });

  async function changeRole(select: HTMLSelectElement, user: string, before: Role): Promise<void> {
    try {
      await setRole({ user, role: select.value as Role });
    } catch (error) {
      select.value = before;
      throw error;
    }
  }
</script>

<div class="row">
  <h3 class="grow">Members</h3>
  {#if workspace.role === 'admin'}
    <button class="plain" onclick={() => (adding = { user: outsiders[0]?.name ?? '', role: 'operator' })}><Icon name="plus" />Add member</button>
  {/if}
</div>
<ul>
  {#each workspace.members as { name, role } (name)}
    <li class="row">
      <Avatar {name} />
      <span class="grow clip">{name}</span>
      {#if workspace.role === 'admin'}
        <select aria-label="Role of {name}" value={role} onchange={({ currentTarget }) => notices.report(changeRole(currentTarget, name, role))}>
          {#each ROLES as option (option)}<option>{option}</option>{/each}
        </select>
        <button class="plain square danger" aria-label="Remove {name}" title="Remove" onclick={() => (removing = name)}><Icon name="close" /></button>
      {:else}
        <span class="muted">{role}</span>
      {/if}
    </li>
  {/each}
</ul>

{#if adding}
  {const member = $derived(adding)}
  <FormDialog title="Add a member to {workspace.name}" verb="Add" disabled={!member.user} action={() => setRole(member)} onclose={() => (adding = null)}>
    {#if member.user}
      <label>
        User
        <select bind:value={adding.user}>
          {#each outsiders as { id, name } (id)}<option>{name}</option>{/each}
        </select>
      </label>
      <RoleSelect bind:value={adding.role} />
    {:else}
      <p>Every user of this relay is a member already. A relay admin can invite more under <a href={href('/users')}>Users</a>.</p>
    {/if}
  </FormDialog>
{/if}
{#if removing}
  {const user = $derived(removing)}
  <FormDialog
    title="Remove {user} from {workspace.name}?" verb="Remove" danger
    action={() => relay.client.call('workspace.remove', { workspace: workspace.id, user })} onclose={() => (removing = null)}
  >
    <p>Their views of its sessions are cut at once.</p>
  </FormDialog>
{/if}

<style>
  ul { display: grid; grid-template-columns: minmax(0, 1fr); gap: 4px; }
</style>
