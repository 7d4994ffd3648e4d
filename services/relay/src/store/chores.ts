/** A table, or the side table that holds its long values. The counts start from 0 whenever PGlite does. */
export interface Wear {
  /** As SQL takes it. */
  name: string;
  /** Whether the planner keeps statistics of it. */
  planned: boolean;
  pages: number;
  rows: number;
  dead: number;
  /** Since it was last vacuumed. */
  inserted: number;
  /** Since it was last analysed; null if it has not been since the start. */
  changed: number | null;
  /** Pages of its GIN indexes, all of which a vacuum has to read. */
  ginPages: number;
}

/** 16 MiB. */
const LARGE_GIN = 2048;
/** Below this, no plan is slow. */
const SMALL_TABLE = { pages: 8, rows: 100 };
/** Rows. Vacuuming early keeps each vacuum short, since it skips the pages that the last one left clean. */
const VACUUM = { dead: 500, deadShare: 0.01, inserted: 10_000 };
/** Shares of dead rows at which a table with a large GIN index is vacuumed. */
const LONG_VACUUM = { whenQuiet: 0.1, regardless: 0.4 };

/**
 * The statements that a table needs, as autovacuum would decide. `quiet` means that nobody is using the database, and
 * `thorough` that even a few dead rows should go.
 */
export function choresFor(wear: Wear, { quiet, thorough }: { quiet: boolean; thorough: boolean }): string[] {
  const { name, planned, pages, rows, dead, inserted, changed, ginPages } = wear;
  const deadShare = dead / Math.max(1, rows + dead);
  const vacuum =
    ginPages > LARGE_GIN
      ? deadShare >= (quiet ? LONG_VACUUM.whenQuiet : LONG_VACUUM.regardless)
      : (thorough && dead > 0) || (dead > VACUUM.dead && deadShare > VACUUM.deadShare) || inserted > VACUUM.inserted;
  const analyse =
    changed === null
      ? pages > SMALL_TABLE.pages || inserted > SMALL_TABLE.rows
      : changed > SMALL_TABLE.rows + rows / 10;
  return [
    ...(vacuum ? [`vacuum (process_toast off) ${name}`] : []),
    ...(planned && analyse ? [`analyze ${name}`] : []),
  ];
}
