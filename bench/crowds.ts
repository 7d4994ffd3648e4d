/** A shell among others: with many observers, beside a flood, attached to late, and left idle. */
import { setTimeout as sleep } from 'node:timers/promises';
import { View } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import { headlessScreen } from '@ptyline/terminal/headless';
import { echo, percentile, short, spread } from './measures.ts';
import { FLOODED, inShell, type Peer, type Ptyline } from './peers.ts';
import { cpuSeconds, parentOf, pss } from './processes.ts';
import { SIZE, type Shell } from './shell.ts';

export const OBSERVERS = 20;
const ATTACHES = 15;
const SCROLLBACK = 5000;
/** By `recorded`, the host has uploaded the output and ended its recording thread. */
const IDLE = { sessions: 20, settling: 20_000, watched: 20_000, recorded: 120_000 };

/** Seconds from Enter until the controller and every observer show the prompt after the log. */
export async function observedCat(shell: Shell, observer: () => Shell, log: string): Promise<number> {
  const observers: Shell[] = [];
  try {
    while (observers.length < OBSERVERS) {
      observers.push(observer());
      await observers.at(-1)?.expect(shell.prompt);
    }
    await sleep(2000);
    const sent = performance.now();
    const prompted = shell.run(`cat '${log}'`);
    const shown = await Promise.all([prompted, ...observers.map((each) => each.expect(shell.prompt))]);
    return (Math.max(...shown) - sent) / 1000;
  } finally {
    for (const each of observers) each.close();
  }
}

/** Milliseconds from each key to its echo, `headStart` ms after another attached session began to print at full speed. */
export function echoBesideFlood(peer: Peer, shell: Shell, log: string, headStart: number): Promise<number[]> {
  const beside = async (other: Shell): Promise<number[]> => {
    const stopped = other.run(`yes "$(head -97 '${log}')"`);
    await sleep(headStart);
    const times = await echo(shell);
    other.type('\x03');
    await stopped;
    return times;
  };
  return inShell(peer, peer.port, beside, FLOODED);
}

/** Rows of a table. The peer of an attach is the parsing of its keyframe. */
export async function attachFigures(ours: Ptyline, log: string): Promise<string[][]> {
  const { token } = ours.json<{ token: string }>('token', 'create');
  const client = connectToRelay(ours.url, { credentials: { token: () => Promise.resolve(token) } });
  const command = ['sh', '-c', `head -${2 * SCROLLBACK} '${log}'; echo FULL; cat`];
  const { id: session } = await client.call('session.start', { host: ours.host(), command, ...SIZE });
  const [attaching, parsing]: [number[], number[]] = [[], []];
  try {
    await client.call('session.wait', { session, text: ['FULL'] });
    await sleep(5000);
    while (attaching.length < ATTACHES) {
      // New output, so that no keyframe is at hand.
      await client.call('session.write', { session, data: 'x\n' });
      await sleep(300);
      const [screen, began] = [headlessScreen(SIZE, SCROLLBACK), performance.now()];
      let view!: View;
      const data = await new Promise<Uint8Array>((resolve) => {
        const [output, resize] = [(): void => undefined, (): void => undefined];
        const display = { keyframe: ({ data: bytes }: { data: Uint8Array }) => resolve(bytes), output, resize };
        view = new View(client, { session, display, client: 'bench', ...SIZE });
      });
      const arrived = performance.now();
      screen.write(data);
      attaching.push(performance.now() - began);
      parsing.push(performance.now() - arrived);
      if (screen.read(SCROLLBACK).length < SCROLLBACK) throw new Error('The keyframe lacks scrollback.');
      await view.close();
    }
  } finally {
    await client.call('session.stop', { session });
    client.close();
  }
  const ratio = percentile(attaching, 50) / percentile(parsing, 50);
  return [
    [`Attach with ${SCROLLBACK} lines of scrollback (ms)`, spread(parsing), spread(attaching), `${short(ratio)}×`],
  ];
}

/** Rows of a table: what each further idle session costs. The peer is its shell. */
export async function idleFigures(ours: Ptyline, log: string): Promise<string[][]> {
  const { host = 0 } = ours.services();
  const total = (pids: number[], of: (pid: number) => number): number => pids.reduce((sum, pid) => sum + of(pid), 0);
  const start = (name: string): number =>
    ours.json<{ pid: number }>('start', '-s', name, '--', 'bash', '--norc', '--noprofile').pid;

  const names = Array.from({ length: IDLE.sessions + 1 }, (_, index) => `idle-${index}`);
  try {
    names.slice(0, 1).forEach(start);
    await sleep(IDLE.settling + IDLE.watched);
    const [withOne, shells] = [pss(host), names.slice(1).map(start)];
    const holders = shells.map(parentOf);
    await sleep(IDLE.settling);
    const before = total([host, ...holders], cpuSeconds);
    await sleep(IDLE.watched);
    const cpu = (1e6 * (total([host, ...holders], cpuSeconds) - before)) / IDLE.watched / IDLE.sessions;
    const [shell, holder] = [total(shells, pss) / IDLE.sessions, total(holders, pss) / IDLE.sessions];
    const each = holder + (pss(host) - withOne) / IDLE.sessions;
    for (const name of names.slice(1)) ours.json('exec', '-s', name, `head -${SCROLLBACK + SIZE.rows} '${log}'`);
    const fullAfter = async (ms: number): Promise<string[]> => {
      await sleep(ms);
      const full = (total([host, ...holders], pss) - withOne) / IDLE.sessions;
      return [short(shell), short(full), `${short(full / shell)}×`];
    };
    const soon = IDLE.settling + IDLE.watched;
    return [
      ['An idle session, in its holder and the host (MB PSS)', short(shell), short(each), `${short(each / shell)}×`],
      [`The same, ${soon / 1000} s after filling its scrollback (MB PSS)`, ...(await fullAfter(soon))],
      [`The same, ${IDLE.recorded / 1000} s after (MB PSS)`, ...(await fullAfter(IDLE.recorded - soon))],
      ['Its holder alone (MB PSS)', short(shell), short(holder), `${short(holder / shell)}×`],
      ["CPU of its holder, and its share of all the host's (ms a second)", '', cpu.toFixed(3), ''],
    ];
  } finally {
    for (const name of names) ours.endShell(name);
  }
}
