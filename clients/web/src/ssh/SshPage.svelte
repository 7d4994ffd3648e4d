<script lang="ts">
  import { formatSshAddress, type SshProfile } from '@ptyline/protocol';
  import { href, sessionPath } from '../address.ts';
  import { filesPath } from '../files/place.ts';
  import Page from '../frame/Page.svelte';
  import { startSession } from '../session/start.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Table from '../ui/Table.svelte';
  import { describeWorkspace } from '../wording.ts';
  import ImportDialog from './ImportDialog.svelte';
  import ProfileDialog from './ProfileDialog.svelte';
  import { followProfiles } from './profiles.svelte.ts';
  import { Trials } from './trials.svelte.ts';
  import { Where } from './where.svelte.ts';

  const relay = useRelay();
  const profiles = followProfiles(relay);
  const trials = new Trials(relay.client);
  const where = new Where(relay);
  const canAdd = $derived(relay.online && where.places.length > 0);
  let editing = $state.raw<{ profile: SshProfile | null } | null>(null);
  let removing = $state.raw<SshProfile | null>(null);
  let importing = $state(false);

  function saved(profile: SshProfile): void {
    profiles.upsert(profile);
    trials.latest.delete(profile.id);
    if (profile.open && profile.online) void trials.test(profile.id);
  }

  const open = ({ id }: SshProfile) => trials.attempt(id, async () => router.go(sessionPath((await startSession(relay, { ssh: id })).id)));
</script>

<Page title="SSH" needs={[profiles, relay.hosts, relay.workspaces]}>
  {#snippet actions()}
    <button disabled={!canAdd} onclick={() => (importing = true)}>Import</button>
    <button class="primary" disabled={!canAdd} onclick={() => (editing = { profile: null })}><Icon name="plus" />Add profile</button>
  {/snippet}

  {#if profiles.items.length > 0}
    <p class="muted">A profile is a server that one of your hosts reaches with its own ssh, config and keys.</p>
    <Table headings={['Profile', 'Server', 'Dialled by', 'Workspace']} actions>
      {#each profiles.items as profile (profile.id)}
        {const trial = $derived(trials.latest.get(profile.id))}
        {const idle = $derived(!relay.online || !profile.online || !profile.open)}
        <tr>
          <td class="name">{profile.name}</td>
          <td class="line server">
            <span class="mono">{formatSshAddress(profile)}</span>
            {#if profile.jump}<span class="hint">via {profile.jump}</span>{/if}
            {#if profile.secret}<span class="tag">{profile.secret}</span>{/if}
            <p role="status" class={trial?.state === 'bad' ? 'bad' : 'hint'}>{trial?.text}</p>
          </td>
          <td>
            <span class="row">
              <Dot tone={profile.online && profile.open ? 'good' : 'warn'} />
              <span>{profile.host} <span class="hint">{!profile.open ? 'closed to it' : profile.online ? '' : 'offline'}</span></span>
            </span>
          </td>
          <td class="muted">{describeWorkspace(profile.workspace, relay.me.name)}</td>
          <td class="actions">
            <button class="plain" disabled={idle} aria-label="Open {profile.name}" onclick={() => open(profile)}>Open</button>
            <button class="plain" disabled={idle} aria-label="Files of {profile.name}" onclick={() => router.go(filesPath(profile))}>Files</button>
            <button class="plain" disabled={idle} aria-label="Test {profile.name}" onclick={() => trials.test(profile.id)}>Test</button>
            <button class="plain" aria-label="Edit {profile.name}" onclick={() => (editing = { profile })}>Edit</button>
            <button class="plain danger" aria-label="Remove {profile.name}" onclick={() => (removing = profile)}>Remove</button>
          </td>
        </tr>
      {/each}
    </Table>
  {:else}
    <Empty icon="link" title="No SSH profiles yet">
      <p>A profile reaches a server that runs no host, such as a router, through the ssh of one that does.</p>
      {#if where.places.length === 0}<p>It needs a <a href={href('/hosts')}>host</a> that is open to a workspace where you are an operator.</p>{/if}
      <Copyable what="command" text="ptyline ssh add NAME USER@SERVER" />
    </Empty>
  {/if}
</Page>

{#if editing}<ProfileDialog profile={editing.profile} onsaved={saved} onclose={() => (editing = null)} />{/if}
{#if importing}<ImportDialog onclose={() => (importing = false)} />{/if}
{#if removing}
  {const { id, name, secret } = $derived(removing)}
  <FormDialog title="Remove {name}?" verb="Remove" danger action={() => relay.client.call('ssh.remove', { profile: id })} onclose={() => (removing = null)}>
    <p>{secret ? `Its stored ${secret} is deleted, and its` : 'Its'} runs and transfers are cut. Sessions that are open go on.</p>
  </FormDialog>
{/if}

<style>
  .server { overflow-wrap: anywhere; }
  .bad { color: var(--bad); font-size: 12px; }
</style>
