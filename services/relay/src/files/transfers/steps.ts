import { createHash, timingSafeEqual } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import {
  ERROR_STATUS,
  lengthOf,
  packParcel,
  PtylineError,
  toPtylineError,
  TRANSFER,
  TRANSFER_STEPS,
  unpackParcel,
  validate,
  type StepName,
  type WithBytes,
} from '@ptyline/protocol';
import { z } from 'zod';
import { admitElsewhere, homeOf, noSuchTransfer } from '../../cluster/transfers.ts';
import type { Relay } from '../../relay.ts';
import type { Http } from '../../transport/arrival.ts';
import type { Promised } from '../promised.ts';
import type { Transfer } from './transfer.ts';

/** Requests at once: the window, and room for `wait` and `end`. */
const MOST_REQUESTS = TRANSFER.window + 4;
const HEADERS = {
  'content-type': 'application/octet-stream',
  'cache-control': 'no-store, no-transform',
  'x-content-type-options': 'nosniff',
  'x-accel-buffering': 'no',
};

const envelope = z.object({
  step: z.enum(['wait', ...(Object.keys(TRANSFER_STEPS) as StepName[])]),
  seq: z.int().min(0).optional(),
});
const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** A transfer whose steps come as HTTP requests, which may overtake each other. */
class Stepper {
  readonly #transfer: Transfer;
  readonly #promised: Promised | undefined;
  readonly #turns = new EventEmitter();
  readonly #idle: NodeJS.Timeout;
  #next = 0;
  #requests = 0;

  constructor(transfer: Transfer, promised: Promised | undefined) {
    this.#transfer = transfer;
    this.#promised = promised;
    const gone = (): void => transfer.close(new PtylineError('disconnected', 'Its client has gone.'));
    this.#idle = setTimeout(gone, TRANSFER.idle).unref();
    transfer.closed.addEventListener('abort', () => clearTimeout(this.#idle));
  }

  /** Gives what to call once the request has been answered. */
  admit(): () => void {
    if (this.#requests >= MOST_REQUESTS)
      throw new PtylineError('disconnected', `A transfer has at most ${TRANSFER.window} steps under way.`);
    this.#requests++;
    this.#idle.refresh();
    return () => this.#requests--;
  }

  async take(body: Uint8Array[]): Promise<WithBytes<object>> {
    const parcel = unpackParcel(body);
    if (!parcel) throw new PtylineError('invalid_input', 'A step is a line of JSON, and then its bytes.');
    const { step, seq = this.#next } = validate(envelope, parcel.head);
    if (step === 'wait') return { bytes: [] };
    const [input, { closed }] = [validate(TRANSFER_STEPS[step].input, parcel.head), this.#transfer];
    if (step === 'end') return this.#transfer.step(step, input, []);
    if (seq > this.#next && seq < this.#next + TRANSFER.window)
      await once(this.#turns, String(seq), { signal: closed }).catch(() => closed.throwIfAborted());
    // A proxy may have repeated a request, and the client mends that by starting again.
    if (seq !== this.#next) throw new PtylineError('disconnected', `Step ${this.#next} was due, and not ${seq}.`);
    const breach = this.#promised?.breachBy(input);
    if (breach) this.#transfer.close(breach);
    const answer = this.#transfer.step(step, input, parcel.bytes);
    this.#turns.emit(String(++this.#next));
    return answer;
  }
}

const steppers = new WeakMap<Transfer, Stepper>();

/** From now on its client takes it through its steps, and it ends if the client does not. */
export function handOver(transfer: Transfer, promised?: Promised): { transfer: string; ticket: string; path: string } {
  steppers.set(transfer, new Stepper(transfer, promised));
  return { transfer: transfer.id, ticket: transfer.ticket, path: transfer.path };
}

/** A place for one step, which is released once its request has been answered. */
export interface Admission {
  take(body: Uint8Array[]): Promise<WithBytes<object>>;
  release(this: void): void;
}

export function admitStep({ transfers }: Relay, id: string, authorization: string): Admission {
  const transfer = transfers.get(id);
  const stepper = transfer && steppers.get(transfer);
  if (!transfer || !stepper) throw noSuchTransfer();
  if (!timingSafeEqual(digestOf(authorization), digestOf(`Bearer ${transfer.ticket}`)))
    throw new PtylineError('unauthenticated', "A step needs its transfer's ticket as the bearer token.");
  return { release: stepper.admit(), take: (body) => stepper.take(body) };
}

/** A step that takes long is answered with status 200, spaces meanwhile, and then its output or its error. */
export async function serveStep(relay: Relay, http: Http): Promise<Response> {
  const { incoming, outgoing } = http.env;
  const [transfer, authorization] = [http.req.param('transfer') ?? '', http.req.header('authorization') ?? ''];
  const home = homeOf(relay, transfer);
  const admission = home
    ? await admitElsewhere(relay, home, { transfer, authorization })
    : admitStep(relay, transfer, authorization);
  if (outgoing.destroyed) return (admission.release(), RESPONSE_ALREADY_SENT);
  outgoing.once('close', admission.release);

  const heartbeat = setInterval(
    () => (outgoing.headersSent ? outgoing : outgoing.writeHead(200, HEADERS)).write(' '),
    relay.settings.heartbeat,
  );
  const [status, parcel] = await bodyOf(incoming)
    .then((body) => admission.take(body))
    .then(
      ({ bytes, ...head }) => [200, packParcel(head, bytes)] as const,
      (thrown: unknown) => {
        const error = toPtylineError(thrown);
        return [ERROR_STATUS[error.code] ?? 500, packParcel({ error }, [])] as const;
      },
    );
  clearInterval(heartbeat);
  outgoing.cork();
  if (!outgoing.headersSent) outgoing.writeHead(status, { ...HEADERS, 'content-length': lengthOf(parcel) });
  for (const chunk of parcel) outgoing.write(chunk);
  outgoing.end();
  return RESPONSE_ALREADY_SENT;
}

function bodyOf(request: IncomingMessage): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= TRANSFER.piece) chunks.push(chunk);
      else reject(new PtylineError('too_large', `A step has at most ${TRANSFER.piece} bytes.`));
    });
    request.once('end', () => resolve(chunks));
    request.once('close', () => request.complete || reject(new PtylineError('disconnected', 'A step was cut off.')));
  });
}
