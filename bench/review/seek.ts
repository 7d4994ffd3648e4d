import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { isDeepStrictEqual } from 'node:util';
import { Playhead, SCROLLBACK, type Tape } from '@ptyline/recording';
import { headlessScreen } from '@ptyline/terminal/headless';
import type { Client } from '../../dist/client/index.js';
import { SIZE, type Log } from './corpus.ts';

const SEEKS = 50;

/** A moment in a log, its screen, and the milliseconds that playing up to it took. */
export interface Stop {
  time: number;
  lines: string[];
  ms: number;
}

/** Plays a cast from its start, as a player without keyframes must, past evenly spaced moments. */
export async function playThrough({ cast, start, end }: Log): Promise<Stop[]> {
  const screen = headlessScreen(SIZE, SCROLLBACK);
  const stops: Stop[] = [];
  const began = performance.now();
  for await (const line of createInterface(createReadStream(cast))) {
    if (!line.startsWith('[')) continue;
    const [seconds, code, data] = JSON.parse(line) as [number, string, string];
    if (code !== 'o') continue;
    screen.write(Buffer.from(data));
    const time = start + seconds * 1000;
    if (time >= start + ((stops.length + 0.5) * (end - start)) / SEEKS)
      stops.push({ time, lines: screen.lines, ms: performance.now() - began });
  }
  return stops;
}

/** Milliseconds from asking for each moment, back and forth, to having its screen. */
export async function seek(client: Client, recording: string, stops: Stop[]): Promise<number[]> {
  const screen = headlessScreen(SIZE, SCROLLBACK);
  const tape: Tape = async (query) => (await client.call('recording.read', { recording, ...query })).chunks;
  const playhead = new Playhead(tape, screen);
  const times: number[] = [];
  for (const left = [...stops]; left.length > 0;) {
    const { time, lines } = left.splice((times.length * 17) % left.length, 1)[0] as Stop;
    const began = performance.now();
    await playhead.seek({ time });
    const shown = screen.lines;
    times.push(performance.now() - began);
    if (!isDeepStrictEqual(shown, lines)) throw new Error(`A seek to ${time} shows another screen than the cast.`);
  }
  return times;
}
