import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { check } from './checker/check.ts';
import { growthOf } from './checker/growth.ts';
import { Crew } from './crew.ts';
import { FAULTS } from './faults.ts';
import { gather } from './gather.ts';
import { plan } from './plan.ts';
import { weather } from './round.ts';
import { middlemen, sabotage, SABOTAGE } from './sabotage.ts';
import { Scene } from './scene.ts';

const OPTIONS = { seed: 1, faults: Object.keys(FAULTS).length, brief: true };

describe.runIf(process.platform === 'linux')('a round with one fault of each kind', () => {
  const stopping = new AbortController();
  let scene, sound, sabotaged;

  beforeAll(async () => {
    const { signal } = stopping;
    scene = await Scene.start({ hosts: 2 });
    const between = middlemen(scene);
    const crew = await Crew.hire(scene, { ...OPTIONS, signal, route: between.route });
    crew.start();
    const outcome = await weather(scene, crew, plan(scene, OPTIONS), { signal, recoverEvery: 1 });
    const evidence = async () => ({ planned: OPTIONS.faults, ...outcome, ...(await gather(scene, crew)) });
    await crew.rest();
    sound = await evidence();
    await sabotage({ scene, crew, middlemen: between }, Object.keys(SABOTAGE));
    sabotaged = check(await evidence());
  }, 400_000);

  afterAll(() => (stopping.abort(), scene?.close()));

  test('breaks no promise', () => {
    expect(check(sound)).toEqual({});
  });

  test('has the same faults whenever it has the same seed', () => {
    expect(plan(scene, OPTIONS)).toEqual(plan(scene, OPTIONS));
    expect(plan(scene, OPTIONS)).not.toEqual(plan(scene, { ...OPTIONS, seed: 2 }));
    expect(new Set(plan(scene, OPTIONS).flatMap((wave) => wave.map(({ kind }) => kind))).size).toBe(OPTIONS.faults);
  });

  test.each(Object.entries(SABOTAGE))('fails after the sabotage %s', (_name, { rule, says }) => {
    expect(sabotaged[rule]).toContainEqual(expect.stringMatching(says));
  });

  const firstTyped = (desk) => desk.sent.find(({ text }) => text === desk.typed[0]);
  /** Each changes the evidence of the first desk, the first shell, or the whole. */
  const FORGERIES = {
    'too little work': ['work', /too little to go by: 0 runs/, ({ shell }) => shell.runs.splice(0)],
    'too few faults': ['work', /only 3 of/, ({ whole }) => (whole.faults = 3)],
    'a relay that crashed': ['recovery', /ended/, ({ whole }) => whole.crashes.push('relay-1 ended')],
    'a hole in a recording': ['recordings', /with no gap/, ({ desk }) => desk.recording.shift()],
    'a recording that ends early': ['recordings', /ends at byte/, ({ shell }) => shell.recording.pop()],
    'a view that ends early': ['views', /ends at byte/, ({ desk }) => (desk.printed += 'more')],
    'a silent skip': [
      'views',
      /was not told/,
      ({ desk }) => desk.views[0].stretches.unshift({ offset: -1, full: true, screen: [], text: '' }),
    ],
    'a refused line that was typed': ['input', /was refused/, ({ desk }) => (firstTyped(desk).outcome = 'refused')],
    'lines out of order': ['input', /after line/, ({ desk }) => desk.typed.reverse()],
    'keys of an old epoch': ['controllers', /after keys of epoch/, ({ desk }) => desk.typed.reverse()],
    'an epoch with two holders': [
      'controllers',
      /and to nobody/,
      ({ desk }) => desk.leases.push(`${firstTyped(desk).epoch} nobody`),
    ],
    'a run that is done and never ran': ['runs', /was not executed/, ({ shell }) => shell.ran.splice(0)],
    'a change with no audit row': ['audit', /has 0 rows/, ({ whole }) => whole.audit.rows.splice(0)],
  };

  test.each(Object.entries(FORGERIES))('fails on evidence of %s', (_name, [rule, says, forge]) => {
    const whole = structuredClone(sound);
    forge({ whole, desk: whole.sessions[0], shell: whole.sessions[1] });
    expect(check(whole)[rule]).toContainEqual(expect.stringMatching(says));
  });
});

test('a soak tells a leak from warming up and from garbage', () => {
  const samples = Array.from({ length: 120 }, (_, at) => ({
    warming: { memory: 50 + Math.min(at, 40) + 10 * (at % 5), descriptors: 30 + (at % 7) },
    hoarding: { memory: 100 + at / 2, descriptors: 30 },
    opening: { memory: 100, descriptors: 30 + at / 4 },
  }));
  expect(Object.values(growthOf(samples)).map(({ verdict }) => verdict)).toEqual([
    'flat',
    'grows: memory',
    'grows: descriptors',
  ]);
});
