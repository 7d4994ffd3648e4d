import { Screen } from '@ptyline/terminal';
import { headlessTerminal } from '@ptyline/terminal/headless';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeTerminal } from '../../../tests/support/describe-terminal.ts';
import { piece } from '../../../tests/support/output-pieces.ts';
import { momentAfter, Player, Playhead, SCROLLBACK, slice } from './index.ts';
import { Recorder, toWire } from './making/index.ts';
import { Masks } from './masking/index.ts';

const START = Date.UTC(2030, 0);
const SIZE = { cols: 12, rows: 5 };

function open(scrollback = SCROLLBACK) {
  const terminal = headlessTerminal({ cols: 80, rows: 24 }, scrollback);
  return { terminal, screen: new Screen(terminal) };
}

/** A recording in memory, which is read as the relay reads one. */
class Reel {
  entries = [];
  chunks = [];
  #recorder;
  #at = { cursor: 0, offset: 0, time: START };

  /** As after a host's restart: all that is left is what was stored. */
  async resume() {
    const closed = this.chunks.filter((chunk) => !chunk.open);
    this.#recorder = await Recorder.after(closed.slice(closed.findLastIndex(({ keyframe }) => keyframe)), new Masks());
    const from = closed.at(-1)?.endCursor ?? 0;
    for (const entry of this.entries)
      if (momentAfter(entry).cursor > from) await this.#recorder.add(slice(entry, from));
    return this;
  }

  async add(fields, delay = 0) {
    const entry = { ...this.#at, time: this.#at.time + delay, ...fields };
    this.#at = momentAfter(entry);
    this.entries.push(entry);
    await this.#recorder.add(entry);
  }

  print(text, delay) {
    return this.add({ type: 'output', data: Buffer.from(text) }, delay);
  }

  flush() {
    for (const chunk of this.#recorder.flush()) this.chunks[chunk.seq] = chunk;
  }

  /** Fills chunks with what draws nothing, until one has a keyframe. */
  async keyframe() {
    const before = this.chunks.length;
    while (!this.chunks.slice(before).some(({ keyframe, open }) => keyframe && !open)) {
      for (let marks = 0; marks < 5; marks++) await this.add({ type: 'mark' });
      this.flush();
    }
  }

  tape = async ({ time, cursor, after }) => {
    if (after !== undefined)
      return this.chunks
        .filter(({ endCursor }) => endCursor > after)
        .slice(0, 50)
        .map(toWire);
    const reached = this.chunks.filter((chunk) => chunk.seq === 0 || chunk.time <= time || chunk.cursor <= cursor);
    return reached.slice(reached.findLastIndex(({ keyframe }) => keyframe)).map(toWire);
  };
}

/** What a view that was always there shows. */
function liveAt(entries, target) {
  const { terminal, screen } = open(5000);
  for (const entry of entries.filter(({ time, cursor }) => time <= target.time || cursor < target.cursor)) {
    if (entry.type === 'resize') screen.resize(entry);
    if (entry.type === 'output') screen.write(slice(entry, 0, target.cursor).data);
  }
  return describeTerminal(terminal, { scrollback: false });
}

test("the player's screen at any moment is the live screen there, seeking either way", async () => {
  const size = fc.record({ cols: fc.integer({ min: 6, max: 20 }), rows: fc.integer({ min: 3, max: 9 }) });
  const step = fc.oneof(
    { weight: 12, arbitrary: fc.record({ text: fc.array(piece, { minLength: 1, maxLength: 6 }), cut: fc.nat() }) },
    { weight: 2, arbitrary: fc.record({ size }) },
    { weight: 3, arbitrary: fc.constantFrom('keyframe', 'restart', 'flush') },
  );
  const move = fc.record({
    by: fc.constantFrom('time', 'cursor'),
    to: fc.nat(),
    within: fc.nat(8),
    play: fc.boolean(),
  });
  let keyframes = 0;
  const property = async (steps, moves) => {
    const reel = await new Reel().resume();
    await reel.add({ type: 'resize', ...SIZE });
    for (const { step, delay } of steps) {
      const bytes = Buffer.from(step.text?.join('') ?? '');
      // A read can end inside a character or a sequence.
      const cut = step.cut % bytes.length || 0;
      for (const part of [bytes.subarray(0, cut), bytes.subarray(cut)])
        if (part.length > 0) await reel.print(part, delay);
      if (step.size) await reel.add({ type: 'resize', ...step.size }, delay);
      if (step === 'flush') reel.flush();
      if (step === 'restart') await reel.resume();
      if (step === 'keyframe') await reel.print('\r\n').then(() => reel.keyframe());
    }
    reel.flush();
    keyframes += reel.chunks.filter(({ keyframe }) => keyframe).length - 1;

    const { terminal, screen } = open();
    const playhead = new Playhead(reel.tape, screen);
    const drawing = reel.entries.filter(({ type }) => type !== 'mark');
    for (const [index, { by, to, within, play }] of moves.entries()) {
      const target = { [by]: drawing[to % drawing.length][by] + within + (by === 'cursor') };
      await (index > 0 && play && target[by] > playhead.position[by]
        ? playhead.advance(target)
        : playhead.seek(target));
      expect(describeTerminal(terminal, { scrollback: false })).toEqual(liveAt(reel.entries, target));
    }
  };
  const numRuns = Number(process.env.RUNS ?? 40);
  const steps = fc.array(fc.record({ step, delay: fc.nat(5) }), { maxLength: 40, size: 'max' });
  await fc.assert(fc.asyncProperty(steps, fc.array(move, { minLength: 8, maxLength: 8 }), property), {
    seed: 4,
    endOnFailure: true,
    numRuns,
  });
  expect(keyframes).toBeGreaterThan(numRuns / 2);
});

describe('playing in time', () => {
  /** Lines at 0 s, 1 s, 61 s and 62 s. */
  async function play(settings) {
    const reel = await new Reel().resume();
    await reel.add({ type: 'resize', ...SIZE });
    for (const [text, delay] of Object.entries({ a: 0, b: 1000, c: 60_000, d: 1000 }))
      await reel.print(`${text}\r\n`, delay);
    reel.flush();
    const { screen } = open();
    let [now, timer, changed] = [0, null, () => {}];
    const clock = { now: () => now, after: (ms, action) => ((timer = { ms, action }), () => (timer = null)) };
    const player = Object.assign(new Player(new Playhead(reel.tape, screen), () => changed(), clock), settings);
    await player.seek({ time: START });
    /** Plays to the end, and gives the second in which each line came. */
    const run = async () => {
      const seen = {};
      for (player.play(); player.playing;) {
        now += timer.ms;
        await new Promise((resolve) => ((changed = resolve), timer.action()));
        for (const line of screen.lines.filter(Boolean)) seen[line] ??= Math.round(now / 100) / 10;
      }
      return seen;
    };
    return { reel, screen, player, run };
  }

  test.each([
    [{ skipIdle: false }, { a: 0, b: 1, c: 61, d: 62 }],
    [
      { skipIdle: false, speed: 10 },
      { a: 0, b: 0.1, c: 6.1, d: 6.2 },
    ],
    [{ skipIdle: true }, { a: 0, b: 1, c: 2.5, d: 3.5 }],
  ])('with %o', async (settings, expected) => {
    const { run, player } = await play(settings);
    expect(await run()).toEqual(expected);
    expect(player).toMatchObject({ ended: true, time: START + 62_000 });
  });

  test('a live recording goes on from its unfinished line, with nothing twice', async () => {
    const { reel, screen, run } = await play({});
    for (const text of ['un', 'finished', '\r\n']) {
      await reel.print(text, 10);
      reel.flush();
      await run();
    }
    expect(screen.lines).toEqual(['b', 'c', 'd', 'unfinished', '']);
  });

  test('a seek stays within the recording, and the last of several wins', async () => {
    const { screen, player } = await play({});
    await player.seek({ time: START + 1e9 });
    expect(player).toMatchObject({ time: START + 62_000, ended: true });
    await Promise.all([player.seek({ time: 0 }), player.seek({ time: START + 30_000 })]);
    expect([player.time, player.ended, screen.lines.join('')]).toEqual([START + 30_000, false, 'ab']);
  });

  test('a failed read stops it and says why', async () => {
    const player = new Player(new Playhead(() => Promise.reject(new Error('gone')), open().screen), () => {});
    await player.seek({ time: START });
    expect(player).toMatchObject({ playing: false, error: { message: 'gone' } });
  });
});
