import { METHODS, panesOf, ROOM } from '@ptyline/protocol';
import { expect, test } from 'vitest';
import { closed, followed, lay, opened, resized, splitOff } from './tiling.ts';

const pane = (name, id = name) => ({ id, hostId: 'h', name });
const names = ({ tabs }) => tabs.map((tab) => panesOf(tab).map(({ id }) => id));
const EMPTY = { tabs: [], active: null };
/** A tab with `first`, and one with a on the left and b above c on the right. */
const three = splitOff(
  splitOff(opened(opened(EMPTY, pane('first')), pane('a')), 'a', 'right', pane('b')),
  'b',
  'below',
  pane('c'),
);

test('a divider moves only its own two parts, and neither out of sight', () => {
  const { panes, divides } = lay(resized(resized(three.tabs[1], '', 0.25), '1', -3));
  expect(divides.map(({ path }) => path)).toEqual(['', '1']);
  expect(panes.map(({ area }) => area)).toEqual([
    { x: 0, y: 0, width: 0.25, height: 1 },
    { x: 0.25, y: 0, width: 0.75, height: 0.1 },
    { x: 0.25, y: 0.1, width: 0.75, height: 0.9 },
  ]);
});

test('a session has one pane, which moves when it is split off elsewhere', () => {
  expect(opened(three, pane('b'))).toEqual({ ...three, active: 'b' });
  expect(names(splitOff(three, 'a', 'below', pane('first')))).toEqual([['a', 'first', 'b', 'c']]);
});

test('closing gives the room to a neighbour, and the keyboard to what is left', () => {
  expect(closed(three, ['c'])).toMatchObject({ tabs: [{}, { parts: [pane('a'), pane('b')] }], active: 'a' });
  expect(closed(three, ['first']).active).toBe('c');
  expect(closed(three, ['a', 'b', 'c'])).toEqual({ tabs: [pane('first')], active: 'first' });
  expect(closed(three, ['first', 'a', 'b', 'c'])).toEqual(EMPTY);
});

test('panes follow renames and restarts, and wait for a session that is gone', () => {
  expect(followed(three, [pane('a'), { ...pane('b', 'elsewhere'), hostId: 'other' }])).toBe(three);
  const next = followed(three, [pane('b', 'a'), pane('c', 'c2')]);
  expect(next.active).toBe('c2');
  expect(panesOf(next.tabs[1])).toEqual([pane('b', 'a'), pane('b'), pane('c', 'c2')]);
});

test('the relay takes the fullest tab, and refuses a fuller one or a session shown twice', () => {
  const problem = (layout) => METHODS['workspace.arrange'].input.safeParse({ workspace: 'w', layout }).error?.message;
  let full = opened(EMPTY, pane('p0'));
  for (let n = 1; n < ROOM.panesInTab; n++) full = splitOff(full, full.active, 'right', pane(`p${n}`));
  expect(problem(full)).toBeUndefined();
  expect(problem(splitOff(full, 'p0', 'below', pane('extra')))).toMatch('at most 8 panes');
  expect(problem({ tabs: [pane('a'), pane('a')], active: null })).toMatch('at most one pane');
});
