<script lang="ts">
  import type { Workspace } from '@ptyline/protocol';
  import { untrack } from 'svelte';
  import Bar from '../frame/Bar.svelte';
  import Offline from '../frame/Offline.svelte';
  import PanelButtons from '../frame/PanelButtons.svelte';
  import { panelItems } from '../frame/panels.svelte.ts';
  import WithPanel from '../frame/WithPanel.svelte';
  import Chooser from '../palette/Chooser.svelte';
  import { palette } from '../palette/palette.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { isEditing, shortcutOf } from '../terminal/shortcuts.ts';
  import Menu, { when } from '../ui/Menu.svelte';
  import Problem from '../ui/Problem.svelte';
  import Waiting from '../ui/Waiting.svelte';
  import { describeTab, describeWorkspace } from '../wording.ts';
  import { actionsIn, choicesFor } from './actions.ts';
  import Overview from './Overview.svelte';
  import People from './People.svelte';
  import ReopenDialog from './ReopenDialog.svelte';
  import { Room, type Spot } from './room.svelte.ts';
  import Tabs from './Tabs.svelte';
  import Tiles from './Tiles.svelte';

  const TITLES = { tab: 'Open in a tab', right: 'Open to the right', below: 'Open below', instead: 'Show in this pane' };

  let { workspace }: { workspace: Workspace } = $props();
  const relay = useRelay();
  const room = new Room(relay, untrack(() => workspace));
  const title = $derived(describeWorkspace(workspace.name, relay.me.name));
  const asking = $derived(room.sessions.flatMap((session) => relay.askers(session)).filter(({ kind }) => kind !== 'agent').length);
  let picking = $state<Spot | null>(null);
  let reopening = $state(false);
  let tiles = $state<{ focusDivider(): void }>();

  const pick = (spot: Spot): void => void (picking = room.hasRoom(spot) ? spot : null);
  const reopen = (): void => void (reopening = true);
  const actions = $derived(room.loaded ? actionsIn(room, { pick, resize: () => tiles?.focusDivider() }) : []);
  const reopenItems = $derived(when(workspace.role !== 'observer', { label: 'Reopen sessions…', run: reopen }));
  // A pane's menu has the panels already.
  const groups = $derived([...actions, room.tab ? [] : panelItems(workspace.role), reopenItems]);

  $effect(() => palette.offer({ actions: () => groups.flat(), open: (session) => room.loaded && session.workspace === workspace.name && (room.show(session), true) }));

  function onkeydown(event: KeyboardEvent): void {
    const shortcut = isEditing(event) ? null : shortcutOf(event);
    const action = actions.flat().find((each) => each.shortcut === shortcut);
    if (!action) return;
    event.preventDefault();
    action.run();
  }
</script>

<svelte:head><title>{describeTab(title, relay.waiting + asking)}</title></svelte:head>
<svelte:window {onkeydown} />

<WithPanel {workspace} session={room.sessions.find(({ id }) => id === room.layout.active)?.id}>
  <Bar>
    <h1 class={['clip', { unseen: room.narrow }]}>{title}</h1>
    {#if room.loaded}<Tabs {room} {pick} />{:else}<span class="grow"></span>{/if}
    <People {room} />
    <PanelButtons role={workspace.role} />
    <Menu label="Room menu" icon="workspace" {groups} />
  </Bar>
  {#if room.tab}
    <Tiles {room} tab={room.tab} {pick} bind:this={tiles} />
  {:else}
    <Offline />
    {#if room.loaded}
      <Overview {room} {workspace} {pick} {reopen} />
    {:else if room.error}
      <Problem text={room.error} retry={() => room.load()} />
    {:else}
      <Waiting text="Loading…" />
    {/if}
  {/if}
</WithPanel>

{#if picking}
  <Chooser title={TITLES[picking]} choices={choicesFor(picking, room, relay, workspace)} onclose={() => (picking = null)} />
{/if}
{#if reopening}<ReopenDialog {workspace} sessions={room.sessions} onclose={() => (reopening = false)} />{/if}

<style>
  h1 { flex: none; max-width: 180px; margin-right: 6px; }
</style>
