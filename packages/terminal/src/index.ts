export { parseColour, type Traits } from './answers.ts';
export type { Size } from './filter.ts';
export { inert, isReport, paste, PASTE_END, PASTE_START, printable } from './keys.ts';
export { EMULATION } from './options.ts';
export { moveTo } from './painter.ts';
export { Screen, type WriteOptions } from './screen.ts';
