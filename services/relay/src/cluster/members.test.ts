import { expect, test } from 'vitest';
import { Members } from './members.ts';

function listening(): { members: Members; heard: () => string } {
  const events: string[] = [];
  const note = (name: string) => (): void => void events.push(name);
  const members = new Members({ met: note('met'), lost: note('lost'), gone: note('gone'), resumed: note('resumed') });
  return { members, heard: () => events.splice(0).join(' ') };
}

test('a node that has connected to Redis again is lost and met, and is never gone', () => {
  const { members, heard } = listening();
  members.heard('a', 1, 0, true);
  members.heard('a', 1, 0, false);
  expect(heard()).toBe('met');
  members.heard('a', 2, 0, false);
  expect(heard()).toBe('lost met resumed');
  members.loseAll();
  expect([heard(), members.has('a'), members.inContact]).toEqual(['lost', true, []]);
});

test('a silent node is gone after six beats, and what it missed counts when it wakes', () => {
  const { members, heard } = listening();
  members.heard('a', 1, 0, true);
  expect(Array.from({ length: 6 }, () => members.beatCameBack().join())).toEqual(['', '', '', '', '', 'a']);
  expect(heard()).toBe('met lost gone');
  members.heard('a', 1, 0, true);
  expect(heard()).toBe('met resumed');
});

test("a node's clock is taken from its least delayed beat", () => {
  const { members } = listening();
  for (const offset of [90, 99, -4000]) members.heard('a', 1, offset, true);
  expect(members.offsetOf('a')).toBe(99);
});
