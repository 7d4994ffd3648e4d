import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../support/machine.ts';
import { check } from './checker/check.ts';
import { growthOf } from './checker/growth.ts';
import { hostEvents } from './checker/host-events.ts';
import { Crew } from './crew.ts';
import { readEvidence } from './evidence.ts';
import { FAULTS } from './faults.ts';
import { gather } from './gather.ts';
import { outline, plan } from './plan.ts';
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

  test('has the targets that are known before it starts', () => {
    for (const { targets } of Object.values(FAULTS))
      expect(targets(outline({ hosts: 2 })).sort()).toEqual(targets(scene).sort());
  });

  test.each(Object.entries(SABOTAGE))('fails after the sabotage %s', (_name, { rule, says }) => {
    expect(sabotaged[rule]).toContainEqual(expect.stringMatching(says));
  });

  const firstTyped = (desk) => desk.sent.find(({ text }) => text === desk.typed[0]);
  const rowsOf = (whole, action) => whole.audit.rows.filter((row) => action.test(row.action));
  const lose =
    (action) =>
    ({ whole }) => {
      whole.audit.rows = whole.audit.rows.filter((row) => !action.test(row.action));
    };
  const double =
    (action) =>
    ({ whole }) =>
      whole.audit.rows.push(...rowsOf(whole, action));
  function forgeGap({ whole, desk }, from, to, filled) {
    whole.fullDisks = filled ? [{ host: desk.host, killed: false }] : [];
    desk.recording = [
      { offset: 0, text: desk.printed.slice(0, from) },
      { offset: from, gap: to - from, reason: 'the disk is full' },
      { offset: to, text: desk.printed.slice(to) },
    ];
  }
  const leaking = Array.from({ length: 120 }, (_, at) => ({ 'relay-1': { memory: 100 + at, descriptors: 30 } }));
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
    'lost starts of runs': ['audit', /no row of command.start/, lose(/^command.start/)],
    'lost ends of runs': ['audit', /no row of command.end/, lose(/^command.end/)],
    'doubled commands': ['audit', /2 rows of command.end at/, double(/^command/)],
    'lost changes of control': ['audit', /epoch \d+ of desk-1 has 0 rows/, lose(/^lease/)],
    'doubled changes of control': ['audit', /epoch \d+ of desk-1 has 2 rows/, double(/^lease/)],
    'lost typing': ['audit', /its rows count 0/, lose(/^session.input/)],
    'doubled typing': ['audit', /its rows count/, double(/^session.input/)],
    'a gap with no full disk': ['recordings', /was never full/, (parts) => forgeGap(parts, 10, 20, false)],
    'an empty gap': ['recordings', /a gap of 0 bytes/, (parts) => forgeGap(parts, 10, 10, true)],
    'a recording that is nearly all gap': [
      'recordings',
      /has only \d+%/,
      (parts) => forgeGap(parts, 10, parts.desk.printed.length, true),
    ],
    'a view that skips everything': [
      'views',
      /has only 0%/,
      ({ desk }) => (desk.views[0].stretches = [{ offset: desk.printed.length, full: false, screen: [], text: '' }]),
    ],
    'a soak that grew': [
      'growth',
      /relay-1 grows: memory/,
      ({ whole }) => (whole.soak = { ms: 60_000, visits: 9, samples: leaking }),
    ],
    'an idle soak': [
      'growth',
      /only 1 sessions/,
      ({ whole }) => (whole.soak = { ms: 60_000, visits: 1, samples: leaking }),
    ],
  };

  test.each(Object.entries(FORGERIES))('fails on evidence of %s', (_name, [rule, says, forge]) => {
    const whole = structuredClone(sound);
    forge({ whole, desk: whole.sessions[0], shell: whole.sessions[1] });
    expect(check(whole)[rule]).toContainEqual(expect.stringMatching(says));
  });
});

describe('a host that was killed while its disk was full', () => {
  const NUMBERS = [1, 2, 3, 4, 5];
  const KILL = { host: 'host-1', killed: true, before: { epoch: 2, doneRun: 2 }, after: { sentRun: 4, typedLines: 4 } };

  /** Five runs, and five epochs with a line of 5 bytes each. The fifth epoch is the next host's. */
  function findings({ runs = NUMBERS, epochs = NUMBERS, bytes = 25, disk = KILL }) {
    const row = (sessionId, action, details) => ({ sessionId, action, details, outcome: 'ok' });
    const sent = NUMBERS.map((epoch) => ({ text: `a ${epoch}`, epoch }));
    const sessions = [
      { kind: 'shell', runs: NUMBERS.map((number) => ({ number, answers: [{ status: 'done', runId: number }] })) },
      { kind: 'desk', leases: ['1 a', '2 a', '3 a', '4 a'], sent, typed: sent.map(({ text }) => text) },
    ].map((session) => ({ ...session, id: session.kind, name: session.kind, host: 'host-1' }));
    const rows = [
      ...runs.flatMap((runId) =>
        ['start', 'end'].map((mark) => row('shell', `command.${mark}`, { runId, cursor: runId })),
      ),
      ...epochs.map((epoch) =>
        epoch === 5
          ? row('desk', 'lease.lapse', { epoch, reason: 'it could not be stored' })
          : row('desk', 'lease.take', { epoch }),
      ),
      row('desk', 'session.input', { bytes }),
    ];
    return [...hostEvents({ sessions, audit: { rows }, fullDisks: [disk] })];
  }

  const LOSSES = [{ runs: [1, 2, 5] }, { epochs: [1, 2, 5] }, { bytes: 45 }];
  test.each(LOSSES)('is excused for %j, and no other host is', (loss) => {
    expect(findings(loss)).toEqual([]);
    expect(findings({ ...loss, disk: { ...KILL, killed: false } })).not.toEqual([]);
    expect(findings({ ...loss, disk: { ...KILL, host: 'host-2' } })).not.toEqual([]);
  });

  test.each([
    ['a run from before', { runs: [1, 3, 4, 5] }],
    ['a run from after', { runs: [1, 2, 3, 4] }],
    ['a doubled run', { runs: [...NUMBERS, 3] }],
    ['an epoch from before', { epochs: [1, 5] }],
    ['an epoch before one that arrived', { epochs: [1, 2, 4, 5] }],
    ['a doubled epoch', { epochs: [...NUMBERS, 3] }],
    ['lost typing', { bytes: 24 }],
    ['later typing that counts twice', { bytes: 46 }],
  ])('is not excused for %s', (_name, loss) => expect(findings(loss)).not.toEqual([]));
});

test('a file that is not evidence is refused by name', () => {
  expect(() => readEvidence(join(ROOT, 'package.json'))).toThrow(/package.json is not the evidence of a round/);
});

test('a choice of faults that matches nothing is refused with no scene', () => {
  expect(() => plan(outline({ hosts: 2 }), { ...OPTIONS, only: /host-3/ })).toThrow(/No fault matches/);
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
