import type { Session, Workspace } from '@ptyline/protocol';
import type { Choice } from '../palette/choices.ts';
import { startSession } from '../session/start.ts';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { describeShortcut, type Shortcut } from '../terminal/shortcuts.ts';
import { when, type MenuItem } from '../ui/menu-items.ts';
import { describeState } from '../wording.ts';
import type { Room, Spot } from './room.svelte.ts';

export interface Action extends MenuItem {
  shortcut?: Shortcut;
}

const keyed = (shortcut: Shortcut, label: string, run: () => void): Action => ({
  shortcut,
  label,
  keys: describeShortcut(shortcut),
  run,
});

/** What can be done to the room as it is now, in groups. The menu, the palette and the shortcuts all come from these. */
export function actionsIn(room: Room, page: { pick: (spot: Spot) => void; resize: () => void }): Action[][] {
  const pane = room.panes.find(({ id }) => id === room.layout.active);
  const { tabs } = room.layout;
  const at = room.tab ? tabs.indexOf(room.tab) : -1;
  return [
    [
      { label: 'New tab…', run: () => page.pick('tab') },
      ...when(
        pane && !room.narrow,
        keyed('splitRight', 'Split right…', () => page.pick('right')),
        keyed('splitBelow', 'Split below…', () => page.pick('below')),
      ),
    ],
    [
      ...when(
        room.panes.length > 1,
        keyed('nextPane', 'Next pane', () => room.nextPane()),
        keyed('zoom', room.zoomed ? 'Show all panes' : 'Zoom the pane', () => (room.zoomed = !room.zoomed)),
        ...when(!room.zoomed, { label: 'Resize panes', run: page.resize }),
      ),
      ...(pane
        ? [
            { label: 'Show another session here…', run: () => page.pick('instead') },
            keyed('closePane', 'Close the pane', () => room.close(pane)),
          ]
        : []),
    ],
    [
      ...when(pane, { label: 'Overview', run: () => room.activate(null) }),
      ...when(
        tabs.length > 0,
        keyed('nextTab', 'Next tab', () => room.turn(1)),
        keyed('previousTab', 'Previous tab', () => room.turn(-1)),
      ),
      ...when(at > 0, { label: 'Move the tab left', run: () => room.moveTab(-1) }),
      ...when(at >= 0 && at < tabs.length - 1, { label: 'Move the tab right', run: () => room.moveTab(1) }),
    ],
  ];
}

/** What can go into a spot: the workspace's other sessions, and a new shell on each of its hosts. */
export function choicesFor(spot: Spot, room: Room, relay: Relay, workspace: Workspace): Choice[] {
  const hosts = workspace.role === 'observer' ? [] : relay.hostsOpenTo(workspace).filter(({ online }) => online);
  const start = async (host: string): Promise<void> =>
    room.show(await startSession(relay, { workspace: workspace.id, host }), spot);
  const offered = ({ id }: Session): boolean => spot === 'tab' || !room.panes.some((pane) => pane.id === id);
  return [
    ...hosts.map(({ id, name }): Choice => ({
      label: `New shell on ${name}`,
      icon: 'plus',
      run: () => notices.report(start(id)),
    })),
    ...room.sessions.filter(offered).map((session): Choice => ({
      label: session.name,
      icon: 'terminal',
      detail: `${session.host} · ${describeState(session).text}`,
      run: () => room.show(session, spot),
    })),
  ];
}
