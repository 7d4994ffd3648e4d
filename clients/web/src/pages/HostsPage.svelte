<script lang="ts">
  import type { Host } from '@ptyline/protocol';
  import { filesPath, mayReachHost } from '../files/place.ts';
  import Page from '../frame/Page.svelte';
  import { watchVitals } from '../glance/measures.ts';
  import Vitals from '../glance/Vitals.svelte';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import Copyable from '../ui/Copyable.svelte';
  import Dot from '../ui/Dot.svelte';
  import Empty from '../ui/Empty.svelte';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Moment from '../ui/Moment.svelte';
  import Table from '../ui/Table.svelte';
  import { describeWorkspace } from '../wording.ts';
  import AddHostDialog from './AddHostDialog.svelte';

  const relay = useRelay();
  const vitalsOf = watchVitals(relay);
  let adding = $state(false);
  let removing = $state.raw<Host | null>(null);
</script>

<Page title="Hosts" needs={[relay.hosts]}>
  {#snippet actions()}
    <button class="primary" disabled={!relay.online} onclick={() => (adding = true)}><Icon name="plus" />Add host</button>
  {/snippet}

  {#if relay.hosts.items.length > 0}
    <p class="muted">A host is a machine that sessions run on. It dials out to this relay, so it needs no open port.</p>
    <Table headings={['Host', 'State', 'Use', 'Owner', 'Open to', 'System']} actions>
      {#each relay.hosts.items as host (host.id)}
        {const vitals = $derived(vitalsOf(host.id))}
        <tr>
          <td class="name">{host.name}</td>
          <td>
            <span class="row">
              <Dot tone={host.online ? 'good' : 'warn'} />
              <span>
                {host.online ? 'online' : 'offline'}
                {#if !host.online && host.lastSeenAt}<span class="hint">seen <Moment time={host.lastSeenAt} /></span>{/if}
              </span>
            </span>
          </td>
          <td class="line">{#if vitals}<Vitals {vitals} />{/if}</td>
          <td class="wide-only">{host.owner}</td>
          <td class="wide-only">{host.workspaces.map((name) => describeWorkspace(name, relay.me.name)).join(', ') || 'Private'}</td>
          <td class="wide-only muted">{[host.platform, host.version].filter(Boolean).join(' · ')}</td>
          <td class="actions">
            {#if mayReachHost(relay, host)}
              <button class="plain" disabled={!host.online} aria-label="Files of {host.name}" onclick={() => router.go(filesPath(host))}>Files</button>
            {/if}
            {#if host.owner === relay.me.name}
              <button class="plain danger" aria-label="Remove {host.name}" onclick={() => (removing = host)}>Remove</button>
            {/if}
          </td>
        </tr>
      {/each}
    </Table>
  {:else}
    <Empty icon="host" title="No hosts yet">
      <p>A host is a machine that sessions run on. Add one here, or from a terminal:</p>
      <Copyable what="command" text="ptyline host enroll --name NAME" />
    </Empty>
  {/if}
</Page>

{#if adding}<AddHostDialog onclose={() => (adding = false)} />{/if}
{#if removing}
  {const { id, name } = $derived(removing)}
  <FormDialog title="Remove {name}?" verb="Remove" danger action={() => relay.client.call('host.remove', { host: id })} onclose={() => (removing = null)}>
    <p>Its sessions keep running on that machine, but nobody can reach them through this relay.</p>
  </FormDialog>
{/if}
