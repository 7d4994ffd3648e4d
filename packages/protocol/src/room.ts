// Apart from their schemas, so that a browser can use these without loading zod.
export const ROOM = {
  tabs: 50,
  panesInTab: 8,
  /** Sessions in one call for previews. A large display shows about 40 at once. */
  previews: 100,
  /** A preview leaves out the rest of a larger screen. */
  previewSize: { cols: 160, rows: 50 },
} as const;

/** A restart gives a session a new id, so a pane also keeps the host and name by which to find it again. */
export interface Pane {
  id: string;
  hostId: string;
  name: string;
}

export interface Split {
  /** Where the second part lies. */
  side: 'right' | 'below';
  /** The first part's share of the room. */
  share: number;
  parts: Tiling[];
}
export type Tiling = Pane | Split;

export function panesOf(tiles: Tiling): Pane[] {
  return 'parts' in tiles ? tiles.parts.flatMap(panesOf) : [tiles];
}
