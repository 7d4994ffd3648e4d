import { z } from 'zod';
import { ERROR_STATUS, hasCode, PtylineError, type ErrorCode } from '../errors.ts';
import { filePath, wirePlace } from '../files.ts';
import * as s from '../schemas.ts';

export const TRANSFER = {
  /** Bytes in one step with its description, which is under nginx's default limit on a body. */
  piece: 1_000_000,
  /** Steps under way at once, which is all the credit that a transfer has. */
  window: 4,
  /** Entries in one step, and in one tree. */
  batch: 500,
  entries: 500_000,
  /** Transfers at once: for one person or agent, on one host, and on one relay. */
  atOnce: { caller: 16, host: 32, relay: 64 },
  /** Milliseconds after which the relay ends a transfer whose client has said nothing. */
  idle: 20_000,
  /** How long a transfer that gets nowhere goes on trying. */
  patience: 120_000,
} as const;

const sha256 = z.string().regex(/^[\da-f]{64}$/);
const error = z.object({ code: z.enum(Object.keys(ERROR_STATUS) as [ErrorCode]), message: z.string() });
const some = <T extends z.ZodType>(item: T): z.ZodArray<T> => z.array(item).max(TRANSFER.batch);

/** From the root of the transfer, which is the empty path. */
const named = z.object({ path: filePath });
const attributes = { mode: z.int().min(0).max(0o7777).optional(), modified: z.number().optional() };
export const transferFailure = named.extend({ error });

const entry = z.discriminatedUnion('kind', [
  named.extend({ kind: z.literal('directory'), ...attributes }),
  named.extend({ kind: z.literal('file'), size: s.count, ...attributes }),
  named.extend({ kind: z.literal('symlink'), target: filePath }),
  transferFailure.extend({ kind: z.literal('skipped') }),
]);

const want = named.extend({
  /** What the receiver has: a start of the file, or the `whole` under its name. If it differs, all is sent. */
  has: z.object({ length: s.count, sha256, whole: z.boolean() }).optional(),
  /** Only these bytes. */
  range: z.object({ offset: s.count, length: s.count }).optional(),
});

/** The next `length` bytes of its step. A file's last part has the hash of all of the file, or an error. */
const part = named.extend({ offset: s.count, length: s.count, sha256: sha256.optional(), error: error.optional() });
const written = named.extend({ size: s.count, sha256 });

/** A sender is listed, told what is wanted, and read. A receiver is offered the list, and written what was read. */
export const TRANSFER_STEPS = {
  list: { input: s.empty, output: z.object({ entries: some(entry), more: z.boolean() }) },
  want: { input: z.object({ wants: some(want) }), output: s.empty },
  read: {
    /** `skip` is a file that the receiver has given up. */
    input: z.object({ budget: z.int().min(1).max(TRANSFER.piece), skip: filePath.optional() }),
    output: z.object({ parts: some(part), more: z.boolean() }),
  },
  offer: {
    input: z.object({ entries: some(entry) }),
    output: z.object({ wants: some(want), failures: some(transferFailure) }),
  },
  write: {
    input: z.object({ parts: some(part) }),
    output: z.object({ written: some(written), failures: some(transferFailure) }),
  },
  /** After `pause` the half of a file stays, under a hidden name. */
  end: { input: z.object({ how: z.enum(['done', 'pause', 'cancel']) }), output: s.empty },
} as const;

export type StepName = keyof typeof TRANSFER_STEPS;
export type Step<Name extends StepName, Side extends 'input' | 'output'> = z.infer<(typeof TRANSFER_STEPS)[Name][Side]>;
export type TransferEntry = z.infer<typeof entry>;
export type TransferFailure = z.infer<typeof transferFailure>;
export type TransferWant = z.infer<typeof want>;
export type TransferPart = z.infer<typeof part>;

export type WithBytes<T> = T & { bytes: Uint8Array[] };

/** An end of a transfer does its steps in the order in which they were asked. `path` is its root, and is absolute. */
export interface TransferSource {
  readonly path: string;
  list(): Promise<Step<'list', 'output'>>;
  want(input: Step<'want', 'input'>): Promise<unknown>;
  read(input: Step<'read', 'input'>): Promise<WithBytes<Step<'read', 'output'>>>;
  end(input: Step<'end', 'input'>): Promise<unknown>;
}

export interface TransferSink {
  readonly path: string;
  offer(input: Step<'offer', 'input'>): Promise<Step<'offer', 'output'>>;
  write(input: WithBytes<Step<'write', 'input'>>): Promise<Step<'write', 'output'>>;
  end(input: Step<'end', 'input'>): Promise<unknown>;
}

export type TakeStep = (name: StepName, input: object, bytes: Uint8Array[]) => Promise<WithBytes<object>>;

/** An end that is somewhere else. `take` checks what it answers. */
export function farEnd(path: string, take: TakeStep): TransferSource & TransferSink {
  const step = <Name extends StepName>(name: Name, input: object, bytes: Uint8Array[] = []) =>
    take(name, input, bytes) as Promise<WithBytes<Step<Name, 'output'>>>;
  return {
    path,
    list: () => step('list', {}),
    want: (input) => step('want', input),
    read: (input) => step('read', input),
    offer: (input) => step('offer', input),
    write: ({ parts, bytes }) => step('write', { parts }, bytes),
    end: (input) => step('end', input),
  };
}

const flag = z.boolean().default(false);

export const sourceTerms = z.object({ path: filePath, recursive: flag });

export const sinkTerms = sourceTerms.extend({
  /** What it is called inside `path`, if that is a directory. Without one, it is `path` itself. */
  name: filePath.optional(),
  force: flag,
  /** Names the source. What an earlier transfer of that source left is taken up. */
  source: s.text(8192).default(''),
  /** An earlier try may have finished, so the same file under its name is no conflict. */
  again: flag,
});
export type SinkTerms = z.infer<typeof sinkTerms>;

export const TRANSFER_CALLS = {
  /** The host opens one end of a transfer, and dials a socket on which it serves the steps. It answers with the root. */
  'transfer.open': {
    input: wirePlace.extend({
      id: s.id,
      end: z.union([z.object({ send: sourceTerms }), z.object({ receive: sinkTerms })]),
    }),
    output: z.object({ path: filePath }),
  },
} as const;
export type TransferOrder = z.infer<(typeof TRANSFER_CALLS)['transfer.open']['input']>;

/** The link is gone, which is no fault of one file. */
export const isCut = (error: unknown): error is PtylineError =>
  hasCode(error, 'disconnected', 'unreachable', 'host_offline', 'timeout', 'ssh_failed');

export const transferEnded = (): PtylineError => new PtylineError('disconnected', 'The transfer was ended.');

/** The most that describing an entry or a part adds to a step. */
export function weightOf(item: { path: string; target?: string }): number {
  return 200 + 6 * (item.path.length + (item.target?.length ?? 0));
}

/** In runs that each fit a step. */
export function* inSteps<T extends { path: string }>(items: T[], budget: number): Generator<T[]> {
  let [run, weight]: [T[], number] = [[], 0];
  for (const item of items) {
    if (run.length === TRANSFER.batch || (run.length > 0 && weight + weightOf(item) > budget)) {
      yield run;
      [run, weight] = [[], 0];
    }
    run.push(item);
    weight += weightOf(item);
  }
  if (run.length > 0) yield run;
}

/** Runs each piece of work after the last. Once one has failed, so do all the later ones. */
export function inSequence(): <T>(work: () => Promise<T>) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    (last = result.then(() => undefined)).catch(() => undefined);
    return result;
  };
}
