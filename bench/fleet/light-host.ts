import { deflateSync } from 'node:zlib';
import type { Client } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import {
  newId,
  PtylineError,
  sessionReport,
  type ForwardedCall,
  type Frame,
  type JournalEvent,
  type Parsed,
  type Request,
  type SessionReport,
  type Vouched,
} from '@ptyline/protocol';
import { SIZE } from '../shell.ts';

const SCREEN = deflateSync(`${'a line of a screen that is half full'.padEnd(60, '.')}\r\n`.repeat(40)).toString(
  'base64',
);
const LOCAL = { id: 'local', name: 'local', kind: 'local' } as const;

/**
 * A host with no PTY, whose one session echoes what is typed. It tells the relay all that a real host does of views and
 * the lease, and uploads no recording.
 */
export class LightHost {
  readonly report: SessionReport;
  readonly #client: Client;
  readonly #journal = newId('j');
  readonly #views = new Map<number, { id: string; actor: Vouched }>();
  #unsent: JournalEvent[] = [];
  #seq = 0;
  #stream: number | null = null;
  #sending: Promise<void> = Promise.resolve();
  synced = false;

  constructor(url: string, token: string, name: string) {
    this.report = sessionReport.parse({
      ...{ id: newId('s'), name, state: 'running', alive: true, pid: 1, command: ['cat'], cwd: '/', ...SIZE },
      ...{ cursor: { row: 0, col: 0 }, title: '', exitCode: null, signal: null, outputBytes: 0, logCursor: 0 },
      ...{ createdAt: new Date().toISOString(), endedAt: null, warning: null, epoch: 0, controller: null },
      ...{ requests: [], views: [], claims: [], restarts: null },
    });
    const credentials = { token: () => Promise.resolve(token) };
    this.#client = connectToRelay(url, { credentials, reconnect: true, serve: (call) => this.#serve(call) }, 'host');
    this.#client.on('state', () => void this.#sync());
  }

  /** Resolves once the relay has stored every event so far. */
  get stored(): Promise<void> {
    return this.#sending;
  }

  /** Reports typing on its local socket, so many times. */
  journalTyping(count: number): Promise<void> {
    for (let left = count; left > 0; left--) this.#note(LOCAL, 'session.input', { bytes: left });
    return this.#send();
  }

  close(): void {
    this.#client.close();
  }

  async #sync(): Promise<void> {
    this.synced = false;
    for (const channel of [...this.#views.keys()]) this.#detach(channel);
    const { peer } = this.#client;
    if (!peer) return;
    try {
      await peer.call('sync', { platform: 'light', version: '0', sessions: [this.report] });
      this.synced = true;
      await this.#send();
    } catch {
      peer.close();
    }
  }

  #serve({ method, input }: Request): unknown {
    const { channel } = input as { channel: number };
    const { logCursor: cursor } = this.report;
    switch (method) {
      case 'forward':
        return this.#attach(input as ForwardedCall);
      case 'view.drop':
        return (this.#detach(channel), {});
      case 'stream.open':
        return ((this.#stream = channel), { cursor });
      case 'stream.close':
        return ((this.#stream = null), {});
      case 'stream.keyframe':
        return { cursor, ...SIZE, data: SCREEN };
      case 'stream.read':
      case 'recording.terms':
        return [];
      case 'journal.flush':
        return this.#send().then(() => ({}));
      default:
        throw new PtylineError('unknown_method', `A light host has no ${method}.`);
    }
  }

  #attach({ input, actor }: ForwardedCall): SessionReport {
    const { channel, view: id, take } = input as Parsed<'view.attach'>;
    const { report } = this;
    this.#views.set(channel, { id, actor });
    this.#client.openChannel((frame) => this.#echo(channel, frame), channel);
    this.#note(actor, 'session.attach', { client: 'bench' });
    if (take !== 'no' && !report.controller) {
      report.epoch++;
      report.controller = { ...actor, view: id, until: null, sinceCursor: 0, scope: 'keys', lentBy: null };
      report.claims = [actor];
      this.#note(actor, 'lease.take', {});
    }
    this.#changed();
    return report;
  }

  #detach(channel: number): void {
    const view = this.#views.get(channel);
    if (!view) return;
    this.#views.delete(channel);
    this.#client.closeChannel(channel);
    this.#note(view.actor, 'session.detach', {});
    this.#changed();
  }

  #changed(): void {
    this.report.views = [...this.#views.values()].map((view) => ({ ...view, client: 'bench', readOnly: false }));
    if (!this.synced) return;
    this.#client.peer?.call('session.changed', this.report).catch(() => undefined);
    void this.#send();
  }

  #echo(channel: number, frame: Frame): void {
    const [{ peer }, { report }] = [this.#client, this];
    if (frame.type !== 'input') return;
    if (this.#stream !== null)
      peer?.sendFrame(this.#stream, { type: 'output', cursor: report.logCursor, data: frame.data });
    report.outputBytes = report.logCursor += frame.data.length;
    peer?.sendFrame(channel, { type: 'receipt', writer: frame.writer, seq: frame.seq, receipt: 'written' });
  }

  #note(actor: Vouched, action: string, details: JournalEvent['details']): void {
    const { id, name, logCursor: cursor } = this.report;
    const at = new Date().toISOString();
    this.#unsent.push({ seq: ++this.#seq, at, actor, action, outcome: 'ok', session: { id, name, cursor }, details });
  }

  /** What a lost link leaves unsent goes after the next `sync`. */
  #send(): Promise<void> {
    return (this.#sending = this.#sending
      .then(async () => {
        while (this.synced && this.#client.peer && this.#unsent.length > 0) {
          const events = this.#unsent.slice(0, 1000);
          await this.#client.peer.call('journal', { journal: this.#journal, events });
          this.#unsent = this.#unsent.slice(events.length);
        }
      })
      .catch(() => undefined));
  }
}
