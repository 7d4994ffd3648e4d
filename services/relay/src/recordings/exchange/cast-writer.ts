import { constants } from 'node:os';
import { inertJson, type ListedCommand } from '@ptyline/protocol';
import { describeGap, momentAfter, type Entry, type Exit } from '@ptyline/recording';
import type { Size } from '@ptyline/terminal';
import { describeRecording } from '../directory.ts';
import { Timeline } from '../timeline.ts';
import { entriesIn, firstScreen, type Source } from './source.ts';

export async function* castOf(source: Source, version: number): AsyncGenerator<string> {
  const { data, ...size } = await firstScreen(source);
  const { name, startedAt } = describeRecording(source.relay, source.principal, source.session);
  const writer = new CastWriter(version, size, Date.parse(startedAt));
  yield writer.header(name) + writer.output(0, data);

  const commands = commandsIn(source);
  let next = (await commands.next()).value;
  for await (const entries of entriesIn(source)) {
    let lines = '';
    for (const entry of entries) {
      for (; next && next.cursor <= entry.cursor; next = (await commands.next()).value)
        lines += writer.marker(Math.min(entry.time, Date.parse(next.startedAt)), next.command);
      lines += writer.entry(entry);
    }
    yield lines;
  }
  for (; next && next.cursor <= source.session.recording.endCursor; next = (await commands.next()).value)
    yield writer.marker(Date.parse(next.startedAt), next.command);
  yield writer.end();
}

async function* commandsIn({ relay, principal, session }: Source): AsyncGenerator<ListedCommand, undefined> {
  for await (const item of new Timeline(relay.db, principal, session).items())
    if (item.kind === 'command' && !item.withheld) yield item;
}

/** The lines of asciicast v2 or v3. Times are Unix milliseconds, and one that would go back stays where it was. */
export class CastWriter {
  readonly #version: number;
  readonly #start: number;
  readonly #decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  #size: Size;
  #time: number;
  #exit: Exit & { time: number } = { exitCode: null, signal: null, time: 0 };
  /** The label of the gap that the last entry was. A long gap is stored as several. */
  #gap: string | null = null;

  constructor(version: number, size: Size, start: number) {
    this.#version = version;
    this.#size = size;
    this.#time = this.#start = start;
  }

  header(title: string): string {
    const { cols, rows } = this.#size;
    const size = this.#version === 2 ? { width: cols, height: rows } : { term: { cols, rows } };
    return `${inertJson({ version: this.#version, ...size, timestamp: Math.floor(this.#start / 1000), title })}\n`;
  }

  entry(entry: Entry): string {
    const { time } = entry;
    const label = entry.type === 'gap' ? describeGap(entry) : null;
    // A marker does not show in a terminal, so a gap is a line of output too.
    const gap =
      label && label !== this.#gap
        ? this.#unfinished() + this.marker(time, label) + this.#event(time, 'o', `\x1b[0m\r\n[${label}]\r\n`)
        : '';
    this.#gap = label;
    if ('data' in entry) return this.output(time, entry.data);
    if (entry.type === 'exit') this.#exit = entry;
    if (!('cols' in entry) || (entry.cols === this.#size.cols && entry.rows === this.#size.rows)) return gap;
    this.#size = entry;
    return gap + this.#event(momentAfter(entry).time, 'r', `${entry.cols}x${entry.rows}`);
  }

  /** A character that is split across calls comes out whole, with its last part. */
  output(time: number, bytes: Uint8Array): string {
    const text = this.#decoder.decode(bytes, { stream: true });
    return text && this.#event(time, 'o', text);
  }

  marker(time: number, label: string): string {
    return this.#event(time, 'm', label);
  }

  /** Only version 3 has an exit status. That of a signal is as a shell gives it. */
  end(): string {
    const { exitCode, signal, time } = this.#exit;
    const status = signal ? 128 + constants.signals[signal as NodeJS.Signals] : exitCode;
    return (
      this.#unfinished() + (this.#version === 3 && Number.isInteger(status) ? this.#event(time, 'x', `${status}`) : '')
    );
  }

  #unfinished(): string {
    const text = this.#decoder.decode();
    return text && this.#event(this.#time, 'o', text);
  }

  #event(time: number, code: string, data: string): string {
    const since = this.#version === 2 ? this.#start : this.#time;
    this.#time = Math.max(this.#time, time);
    return `[${((this.#time - since) / 1000).toFixed(3)}, "${code}", ${inertJson(data)}]\n`;
  }
}
