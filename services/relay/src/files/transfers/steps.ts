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

  async take(request: IncomingMessage): Promise<WithBytes<object>> {
    const parcel = unpackParcel(await bodyOf(request));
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

/** A step that takes long is answered with status 200, spaces meanwhile, and then its output or its error. */
export async function serveStep({ transfers, settings }: Relay, http: Http): Promise<Response> {
  const { incoming, outgoing } = http.env;
  const transfer = transfers.get(http.req.param('transfer') ?? '');
  const stepper = transfer && steppers.get(transfer);
  if (!transfer || !stepper) throw new PtylineError('disconnected', 'The relay no longer has that transfer.');
  if (!timingSafeEqual(digestOf(http.req.header('authorization') ?? ''), digestOf(`Bearer ${transfer.ticket}`)))
    throw new PtylineError('unauthenticated', "A step needs its transfer's ticket as the bearer token.");
  outgoing.once('close', stepper.admit());

  const heartbeat = setInterval(
    () => (outgoing.headersSent ? outgoing : outgoing.writeHead(200, HEADERS)).write(' '),
    settings.heartbeat,
  );
  const [status, parcel] = await stepper.take(incoming).then(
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
