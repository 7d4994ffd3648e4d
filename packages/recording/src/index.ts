export { SCROLLBACK, unpack } from './chunk.ts';
export { momentAfter, slice, type Entry, type Exit, type Gap, type Moment, type Position } from './entries.ts';
export { Player } from './player.ts';
export { Playhead, type Stage, type Tape, type Target } from './playhead.ts';
export { describeCredit, describeDuration, describeEvent, describeGap, TIMELINE_ACTIONS } from './wording.ts';
export type { Chapter, PageData } from './page.ts';
export { describeClock, Remote, SPEEDS } from './remote.ts';
