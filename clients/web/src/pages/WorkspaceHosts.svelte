<script lang="ts">
  import type { Host, Workspace } from '@ptyline/protocol';
  import { useRelay } from '../state/relay.svelte.ts';
  import Dot from '../ui/Dot.svelte';
  import FormDialog from '../ui/FormDialog.svelte';

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const isOpen = (host: Host): boolean => host.workspaces.includes(workspace.name);
  const hosts = $derived(relay.hosts.items.filter((host) => isOpen(host) || host.owner === relay.me.name));
  let change = $state.raw<{ host: Host; open: boolean } | null>(null);
</script>

<div class="row"><h3>Hosts</h3></div>
{#each hosts as host (host.id)}
  {const open = $derived(isOpen(host))}
  <div class="row">
    <Dot tone={!open ? 'quiet' : host.online ? 'good' : 'warn'} />
    <span class="clip">{host.name}</span>
    <span class="hint grow">{open ? 'open' : 'not open'}{host.online ? '' : ', offline'}</span>
    {#if host.owner === relay.me.name}
      <button aria-label="{open ? 'Close' : 'Open'} {host.name}" onclick={() => (change = { host, open: !open })}>{open ? 'Close' : 'Open'}</button>
    {/if}
  </div>
{:else}
  <p class="hint">No host is open to this workspace. A member who owns one can open it here.</p>
{/each}

{#if change}
  {const { host, open } = $derived(change)}
  <FormDialog
    title="{open ? 'Open' : 'Close'} {host.name} to {workspace.name}?" verb={open ? 'Open' : 'Close'} danger={!open}
    action={() => relay.client.call(open ? 'workspace.allowHost' : 'workspace.denyHost', { workspace: workspace.id, host: host.id })}
    onclose={() => (change = null)}
  >
    {#if open}
      <p>Its operators and admins will be able to start shells on {host.name}, with all the powers of the user that the host runs as.</p>
    {:else}
      <p>Its sessions on {host.name} keep running, and move to your private workspace.</p>
    {/if}
  </FormDialog>
{/if}
