<script lang="ts">
  import type { Session } from '@ptyline/protocol';
  import { href, RELAY_URL, reviewPath, sessionPath } from '../address.ts';
  import { askItems } from '../assistant/asking.ts';
  import { copyText } from '../clipboard.ts';
  import { panelItems } from '../frame/panels.svelte.ts';
  import { displayItems } from '../phone/menu.ts';
  import { palette } from '../palette/palette.svelte.ts';
  import { quoteItems } from '../notes/quote.ts';
  import { notices } from '../state/notices.svelte.ts';
  import { useRelay } from '../state/relay.svelte.ts';
  import { router } from '../state/router.svelte.ts';
  import { describeShortcut } from '../terminal/shortcuts.ts';
  import FormDialog from '../ui/FormDialog.svelte';
  import Icon from '../ui/Icon.svelte';
  import Menu, { when, type MenuItem } from '../ui/Menu.svelte';
  import NameField from '../ui/NameField.svelte';
  import WorkspaceSelect from '../ui/WorkspaceSelect.svelte';
  import type { Attachment } from './attachment.svelte.ts';
  import HandOverDialog from './HandOverDialog.svelte';
  import { restartSession } from './start.ts';

  /** The `active` pane's items are in the command palette too. */
  let { session, attachment, active, find, rewind }: { session: Session; attachment: Attachment; active: boolean; find: () => void; rewind: () => void } = $props();
  const relay = useRelay();
  const control = $derived(attachment.control);
  let dialog = $state<'invite' | 'hand-over' | 'rename' | 'move' | 'restart' | 'stop' | null>(null);
  let name = $state('');
  let workspace = $state('');
  let hidden = $state(false);

  const destinations = $derived(relay.places.filter((place) =>
    place.name !== session.workspace && place.role !== 'observer' && relay.hostsOpenTo(place).some(({ id }) => id === session.hostId)));

  const inTerminal = (work: () => Promise<void>) => (): void => {
    attachment.focus();
    void work();
  };
  const record = (method: 'recording.pause' | 'recording.resume') => inTerminal(async () => notices.report(relay.client.call(method, { session: session.id })));

  const terminalItems = $derived<MenuItem[]>([
    { label: 'Find', keys: describeShortcut('find'), run: find },
    { label: 'Copy', keys: describeShortcut('copy'), run: inTerminal(() => attachment.copy()) },
    ...when(session.can.control, { label: 'Paste', keys: describeShortcut('paste'), run: inTerminal(() => attachment.paste()) }),
  ]);
  const memberGroups = $derived<MenuItem[][]>([
    [...panelItems(relay.roleIn(session.workspace ?? '')), ...askItems(relay, session, attachment), ...quoteItems(relay, session, attachment)],
    [
      ...when(control.canHandBack, { label: 'Hand back to the agent', run: () => control.handBack() }),
      ...when(session.alive && control.standing !== 'other' && control.canDecide && control.operators.length + control.agents.length > 0, { label: 'Hand over control…', run: () => open('hand-over') }),
      ...when(session.alive && control.standing === 'other' && session.can.manage, { label: 'Take control by force', run: () => control.take(true) }),
      ...when(session.can.manage, { label: 'Invite by link…', run: () => open('invite') }),
      { label: 'Copy link for members', run: inTerminal(copyLink) },
      { label: 'Audit log of this session', run: () => router.go(`/audit?session=${session.id}`) },
    ],
    [
      { label: 'Rewind', run: rewind },
      { label: 'Review', run: () => router.go(reviewPath(session.id)) },
      ...when(session.alive && session.can.manage && session.recording === 'on', { label: 'Pause recording', run: record('recording.pause') }),
      ...when(session.alive && session.can.manage && session.recording === 'paused', { label: 'Resume recording', run: record('recording.resume') }),
    ],
    displayItems(attachment),
    when(
      session.can.manage,
      { label: 'Rename…', run: () => open('rename') },
      { label: 'Move to workspace…', run: () => open('move') },
      { label: 'Restart…', run: () => open('restart') },
      { label: 'Stop…', danger: true, run: () => open('stop') },
    ),
  ]);
  const groups = $derived([terminalItems, ...(relay.guest ? [displayItems(attachment)] : memberGroups)]);
  const leaseItems = $derived<MenuItem[]>([
    ...when(control.canAsk, { label: 'Ask for control', run: () => control.ask() }),
    ...when(control.standing === 'here', { label: 'Release control', run: () => control.release() }),
    ...when(control.standing !== 'here' && control.standing !== 'other', { label: 'Take control', run: () => control.take() }),
  ]);
  const offered = $derived([...when(session.alive && session.can.control, ...leaseItems), ...groups.flat()]);

  $effect(() => (active ? palette.offer({ actions: () => offered.map((item) => ({ ...item, detail: session.name })) }) : undefined));

  function open(which: typeof dialog): void {
    name = session.name;
    workspace = destinations[0]?.id ?? '';
    hidden = false;
    dialog = which;
  }

  function onclose(): void {
    dialog = null;
    attachment.focus();
  }

  async function copyLink(): Promise<void> {
    if (await copyText(RELAY_URL + sessionPath(session.id))) notices.show({ text: "Link copied. It opens for members of this session's workspace." });
  }

  async function stop(): Promise<void> {
    const { id } = session;
    await relay.client.call('session.stop', { session: id });
    if (router.place.path === sessionPath(id)) router.replace('/');
  }
</script>

{#if session.alive && session.can.manage}
  <button class="plain square wide-only spare" aria-label="Invite" title="Invite by link" onclick={() => open('invite')}><Icon name="link" /></button>
{/if}
{#if session.alive && session.recording !== 'off' && !relay.guest}
  <button class="plain square wide-only spare" aria-label="Rewind" title="Rewind" onclick={rewind}><Icon name="rewind" /></button>
{/if}
<button class="plain square wide-only spare" aria-label="Find in the terminal" title="Find ({describeShortcut('find')})" onclick={find}><Icon name="find" /></button>
<Menu label="Session menu" icon="more" {groups} />

{#if dialog === 'hand-over'}
  <HandOverDialog {control} {onclose} />
{:else if dialog === 'invite'}
  {#await import('../sharing/ShareDialog.svelte') then { default: ShareDialog }}<ShareDialog {session} {onclose} />{/await}
{:else if dialog === 'rename'}
  <FormDialog title="Rename {session.name}" verb="Rename" action={() => relay.client.call('session.rename', { session: session.id, name })} {onclose}>
    <NameField bind:value={name} onfocus={(event) => event.currentTarget.select()} />
  </FormDialog>
{:else if dialog === 'move'}
  <FormDialog title="Move {session.name}" verb="Move" disabled={!workspace} action={() => relay.client.call('session.move', { session: session.id, workspace, history: hidden ? false : undefined })} {onclose}>
    {#if destinations.length > 0}
      <WorkspaceSelect bind:value={workspace} places={destinations} />
      <label class="check"><input type="checkbox" bind:checked={hidden} />Hide earlier output</label>
      <p class="hint">{hidden ? 'Its members will see the present screen and what follows. Its owner still sees everything.' : 'Its members will see this session, its scrollback and its recording, apart from what was hidden before.'}</p>
    {:else}
      <p>{session.host} is open to no other workspace of yours. Its owner can open it to one under <a href={href('/workspaces')}>Workspaces</a>.</p>
    {/if}
  </FormDialog>
{:else if dialog === 'restart'}
  <FormDialog title="Restart {session.name}?" verb="Restart" danger action={() => restartSession(relay, session.id)} {onclose}>
    <p>This ends its program, and starts the same command again in the same directory.</p>
  </FormDialog>
{:else if dialog === 'stop'}
  <FormDialog title="Stop {session.name}?" verb="Stop" danger action={stop} {onclose}>
    <p>This ends its program for everyone. To leave it running, just close the tab.</p>
  </FormDialog>
{/if}
