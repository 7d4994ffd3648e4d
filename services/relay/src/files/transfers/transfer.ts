import { randomBytes } from 'node:crypto';
import {
  farEnd,
  lengthOf,
  LIMITS,
  PtylineError,
  sendBytes,
  TRANSFER_STEPS,
  type ArrivedBytes,
  type Peer,
  type StepName,
  type TransferOrder,
  type TransferSink,
  type TransferSource,
  type WithBytes,
} from '@ptyline/protocol';
import { releaseBuffers } from '@ptyline/system';
import type { Named } from '../../audit/log.ts';
import { newTransferId } from '../../cluster/transfers.ts';
import type { Context } from '../../context.ts';
import { checkAnswer } from '../../hosts/answers.ts';
import type { Relay } from '../../relay.ts';
import { explain } from '../../store/failure.ts';
import { idOf, type Place } from '../places.ts';
import { mustStillReach } from './standing.ts';
import { Trail } from './trail.ts';

/** Milliseconds between checks of the caller's rights, and for a host to tidy up after a transfer that was given up. */
const RECHECK = 500;
const TIDYING = 2500;

/** One end of a transfer, which is on a host. The relay passes its steps on, and audits them. */
export class Transfer {
  readonly id: string;
  readonly ticket = randomBytes(24).toString('base64url');
  readonly place: Place;
  readonly actorId: string;
  /** Its client took it to the end. */
  finished = false;
  readonly #relay: Relay;
  readonly #context: Context;
  readonly #order: TransferOrder['end'];
  readonly #closing = new AbortController();
  #link: { peer: Peer; arrived: ArrivedBytes } | null = null;
  #trail: Trail | null = null;
  #recheck: NodeJS.Timeout | undefined;
  #seq = 0;
  /** Its client has stopped it, and the host is tidying up. */
  #tidying = false;

  constructor(relay: Relay, context: Context, place: Place, order: TransferOrder['end'], closed: () => void) {
    [this.#relay, this.#context, this.place, this.#order] = [relay, context, place, order];
    this.id = newTransferId(relay);
    this.actorId = context.actor.id;
    this.closed.addEventListener('abort', closed);
  }

  /** Its reason is why. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get path(): string {
    return this.#trail?.root ?? '';
  }

  get end(): TransferSource & TransferSink {
    return farEnd(this.path, (...step) => this.step(...step));
  }

  /** Whether both write the same source to the same path. */
  repeats(earlier: Transfer): boolean {
    const [key, other] = [this, earlier].map((each) => {
      const terms = 'receive' in each.#order ? each.#order.receive : null;
      return terms ? JSON.stringify([idOf(each.place), terms.path, terms.name, terms.source]) : each.id;
    });
    return key === other;
  }

  adopt(host: Named, peer: Peer, arrived: ArrivedBytes): boolean {
    if (this.#link || host.id !== this.place.host.id) return false;
    this.#link = { peer, arrived };
    return true;
  }

  begin(root: string): void {
    this.closed.throwIfAborted();
    const action = 'receive' in this.#order ? 'file.upload' : 'file.download';
    this.#trail = new Trail(this.#relay, this.#context, { place: this.place, action, root });
    this.#recheck = setTimeout(() => void this.#checkRights(), RECHECK).unref();
  }

  /** The host does steps in the order of these calls. No answer is given before its files are in the audit log. */
  async step(name: StepName, input: object, bytes: Uint8Array[]): Promise<WithBytes<object>> {
    this.closed.throwIfAborted();
    if (!this.#link || !this.#trail) throw new PtylineError('conflict', 'The transfer has not begun.');
    const [{ peer, arrived }, trail, seq] = [this.#link, this.#trail, this.#seq++];
    const givenUp = name === 'end' && 'how' in input && input.how !== 'done';
    this.#tidying ||= givenUp;
    try {
      if (name === 'write') sendBytes(peer, seq, bytes);
      const answer = await peer.call(name, { ...input, seq }, { timeout: givenUp ? TIDYING : LIMITS.longestWait });
      const output = checkAnswer(this.place.host, TRANSFER_STEPS[name].output, answer);
      const sent = arrived.take(seq);
      releaseBuffers(lengthOf(bytes) + lengthOf(sent));
      await trail.note(name, input, output);
      if (name !== 'end') this.closed.throwIfAborted();
      else this.close(new PtylineError('disconnected', givenUp ? 'Its client stopped it.' : 'It is over.'), !givenUp);
      return { ...output, bytes: sent };
    } catch (error) {
      // The steps that an end cuts short must not cut the wait for that end.
      if (this.#tidying && name !== 'end') throw explain(error);
      this.close(explain(error));
      throw this.closed.reason;
    }
  }

  hostLeft(): void {
    this.close(new PtylineError('disconnected', `The link to the host ${this.place.host.name} was cut.`));
  }

  close(why: PtylineError, finished = false): void {
    if (this.closed.aborted) return;
    this.finished = finished;
    this.#closing.abort(why);
    clearTimeout(this.#recheck);
    this.#link?.peer.close(why);
    if (!finished) this.#trail?.unfinished(why);
  }

  async #checkRights(): Promise<void> {
    await mustStillReach(this.#relay, this.#context, this.place).catch((error: unknown) => this.close(explain(error)));
    if (!this.closed.aborted) this.#recheck?.refresh();
  }
}
