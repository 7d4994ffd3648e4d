<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { printable } from '@ptyline/terminal';
  import { href, sessionPath } from '../address.ts';
  import PanelButtons from '../frame/PanelButtons.svelte';
  import SidebarButton from '../frame/SidebarButton.svelte';
  import WithPanel from '../frame/WithPanel.svelte';
  import { roomPath } from '../room/path.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import SessionPane from './SessionPane.svelte';

  let { id }: { id: string } = $props();
  const relay = useRelay();
  const listed = $derived(relay.sessions.items.find((session) => session.id === id));
  const workspace = $derived(relay.workspaces.items.find(({ name }) => name === listed?.workspace));
  const waiting = $derived(relay.waiting + (listed ? relay.askers(listed) : []).filter(({ kind }) => kind !== 'agent').length + (listed?.waiting?.length ?? 0));
</script>

<svelte:head><title>{describeTab(listed?.name ?? 'Session', waiting)}</title></svelte:head>

{#snippet heading(session: Session | undefined)}
  <SidebarButton />
  <div class="heading row grow">
    <h1 class="clip">{session?.name ?? 'Session'}</h1>
    {#if session}
      <a class="tag wide-only" href={href(roomPath(session.workspace ?? 'private'))} title="Open this workspace's room">{describeWorkspace(session.workspace, relay.me.name)}</a>
      <span class="hint clip grow wide-only">{printable(session.title)}</span>
    {/if}
  </div>
{/snippet}

{#snippet actions()}
  {#if workspace}<PanelButtons role={workspace.role} />{/if}
{/snippet}

<WithPanel {workspace} session={id}>
  <SessionPane {id} {heading} {actions} onrestart={(next) => router.replace(sessionPath(next))} />
</WithPanel>

<style>
  .heading { gap: 10px; }
  a:hover { color: var(--text); }
</style>
