import { SPEEDS } from '@ptyline/recording';
import type { Playback } from './playback.svelte.ts';
import type { Review } from './review.svelte.ts';

type Act = (playback: Playback, review: Review) => unknown;

const faster =
  (steps: number): Act =>
  (playback) =>
    (playback.speed = SPEEDS[SPEEDS.indexOf(playback.speed) + steps] ?? playback.speed);
const toTenth =
  (tenths: number): Act =>
  (playback) =>
    playback.go({ time: playback.start + ((playback.end - playback.start) * tenths) / 10 });

/** Where asciinema's player has a key for something, it is the same key here. */
const ACTS: Partial<Record<string, Act>> = {
  ' ': (playback) => playback.toggle(),
  ArrowLeft: (playback) => playback.skip(-5000),
  ArrowRight: (playback) => playback.skip(5000),
  'Shift+ArrowLeft': (playback) => playback.skip((playback.start - playback.end) / 10),
  'Shift+ArrowRight': (playback) => playback.skip((playback.end - playback.start) / 10),
  ...Object.fromEntries(Array.from({ length: 10 }, (_, digit) => [digit, toTenth(digit)])),
  Home: toTenth(0),
  End: toTenth(10),
  '[': (_, review) => review.stepCommand(-1),
  ']': (_, review) => review.stepCommand(1),
  '{': (_, review) => review.stepFailure(-1),
  '}': (_, review) => review.stepFailure(1),
  '-': faster(-1),
  '+': faster(1),
  '=': faster(1),
  i: (playback) => (playback.skipIdle = !playback.skipIdle),
  z: (playback) => (playback.enlarged = !playback.enlarged),
};

export const KEYS = [
  ['Space', 'Play or pause'],
  ['← →', 'Back or on by 5 seconds'],
  ['Shift+← →', 'Back or on by a tenth'],
  ['0 … 9', 'To that tenth'],
  ['Home End', 'To the start or the end'],
  ['[ ]', 'Previous or next command'],
  ['{ }', 'Previous or next failure'],
  ['- +', 'Slower or faster'],
  ['i', 'Skip idle time, or not'],
  ['z', 'Full-size text, or fit the screen'],
] as const;

/** False for a key that is meant for a field, a menu, a dialog or the browser. */
export function isForPlayer(event: KeyboardEvent): boolean {
  const { target, key, ctrlKey, metaKey, altKey } = event;
  // Many layouts type brackets with AltGr or Option.
  const modified = metaKey || ((ctrlKey || altKey) && !event.getModifierState('AltGraph') && !'[]{}'.includes(key));
  if (event.defaultPrevented || modified || !(target instanceof Element)) return false;
  if (target.closest('dialog, [role=menu], select, input:not([type=range], [type=checkbox])')) return false;
  return key !== ' ' || !target.closest('button, [type=checkbox], pre');
}

export function press(event: KeyboardEvent, review: Review): void {
  const act = (event.shiftKey && ACTS[`Shift+${event.key}`]) || ACTS[event.key];
  if (!act || !review.playback || !isForPlayer(event)) return;
  event.preventDefault();
  act(review.playback, review);
}
