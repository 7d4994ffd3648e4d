import { panesOf, type Layout, type Pane, type Split, type Tiling } from '@ptyline/protocol';

/** In fractions of the tab. */
export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Divide {
  /** The parts to take from the tab's root to reach the split, as in "01". */
  path: string;
  split: Split;
  /** Of both parts together. */
  area: Area;
}

export const WHOLE: Area = { x: 0, y: 0, width: 1, height: 1 };
/** No part can be dragged out of sight. */
export const LEAST_SHARE = 0.1;

/** Where each pane and each divider of a tab lies. */
export function lay(
  tiles: Tiling,
  area = WHOLE,
  path = '',
): { panes: { pane: Pane; area: Area }[]; divides: Divide[] } {
  if (!('parts' in tiles)) return { panes: [{ pane: tiles, area }], divides: [] };
  const [start, extent] = tiles.side === 'right' ? (['x', 'width'] as const) : (['y', 'height'] as const);
  const first = area[extent] * tiles.share;
  const areas = [
    { ...area, [extent]: first },
    { ...area, [start]: area[start] + first, [extent]: area[extent] - first },
  ];
  const parts = tiles.parts.map((part, index) => lay(part, areas[index], `${path}${index}`));
  return {
    panes: parts.flatMap(({ panes }) => panes),
    divides: [{ path, split: tiles, area }, ...parts.flatMap(({ divides }) => divides)],
  };
}

export function resized(tiles: Tiling, path: string, share: number): Tiling {
  if (!('parts' in tiles)) return tiles;
  if (path === '') return { ...tiles, share: Math.min(1 - LEAST_SHARE, Math.max(LEAST_SHARE, share)) };
  const parts = tiles.parts.map((part, index) =>
    String(index) === path[0] ? resized(part, path.slice(1), share) : part,
  );
  return { ...tiles, parts };
}

export function tabOf({ tabs }: Layout, id: string | null): Tiling | undefined {
  return tabs.find((tab) => panesOf(tab).some((pane) => pane.id === id));
}

/** A new tab, unless the session has a pane already. */
export function opened(layout: Layout, pane: Pane): Layout {
  return { tabs: tabOf(layout, pane.id) ? layout.tabs : [...layout.tabs, pane], active: pane.id };
}

/** Halves the pane `beside`. A session that has a pane elsewhere moves from there. */
export function splitOff(layout: Layout, beside: string, side: Split['side'], pane: Pane): Layout {
  const halve = (each: Pane): Tiling => (each.id === beside ? { side, share: 0.5, parts: [each, pane] } : each);
  return { tabs: mapped(closed(layout, [pane.id]).tabs, halve), active: pane.id };
}

/** Shows another session in the pane `id`. */
export function replaced(layout: Layout, id: string, pane: Pane): Layout {
  const { tabs } = pane.id === id ? layout : closed(layout, [pane.id]);
  const active = layout.active === id ? pane.id : layout.active;
  return { tabs: mapped(tabs, (each) => (each.id === id ? pane : each)), active };
}

/** Their neighbours take their room. The keyboard stays in the tab while that lasts, and then goes to the one before. */
export function closed(layout: Layout, ids: string[]): Layout {
  const tabs = mapped(layout.tabs, (pane) => (ids.includes(pane.id) ? null : pane));
  const tab = tabOf(layout, layout.active);
  if (!tab || !ids.includes(layout.active ?? '')) return { tabs, active: layout.active };
  const before = layout.tabs.slice(0, layout.tabs.indexOf(tab)).flatMap(panesOf).reverse();
  const next = [...panesOf(tab), ...before, ...tabs.flatMap(panesOf)].find(({ id }) => !ids.includes(id));
  return { tabs, active: next?.id ?? null };
}

/** Panes follow their sessions through renames and restarts. It gives the same layout if none has to. */
export function followed(layout: Layout, sessions: Pane[]): Layout {
  return layout.tabs.flatMap(panesOf).reduce((result, pane) => {
    const now =
      sessions.find(({ id }) => id === pane.id) ??
      sessions.find(({ id, hostId, name }) => hostId === pane.hostId && name === pane.name && !tabOf(result, id));
    return now && (now.id !== pane.id || now.name !== pane.name) ? replaced(result, pane.id, paneFor(now)) : result;
  }, layout);
}

/** Leaves out whatever else a session has. */
export function paneFor({ id, hostId, name }: Pane): Pane {
  return { id, hostId, name };
}

function mapped(all: Tiling[], change: (pane: Pane) => Tiling | null): Tiling[] {
  return all.flatMap((tiles) => {
    if (!('parts' in tiles)) return change(tiles) ?? [];
    const parts = mapped(tiles.parts, change);
    return parts.length === 2 ? { ...tiles, parts } : parts;
  });
}
