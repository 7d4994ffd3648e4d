/** What the installed package exports. Whatever is here is a promise to its users. */
import {
  PtylineError as Failure,
  type ErrorCode,
  type Events,
  type Input,
  type MethodName as AnyMethod,
  type Output,
  type Actor,
} from '@ptyline/protocol';
import { relayUrl } from './http.ts';
import { connectToHost, connectToRelay } from './node.ts';

export type { Actor, Approval, ErrorCode, Input, Output, Run, RunOutput, Session } from '@ptyline/protocol';

/** Every method but those that this client calls for itself, and those of attached views. */
export type MethodName = Exclude<AnyMethod, `view.${string}` | 'auth.renew' | 'events.watch'>;
export type EventName = 'session.changed' | 'approval.changed' | 'list.changed';

/** A relay and a token for it; or a host's local socket, `host.sock` in its home, and a name for its journal. */
export type Target = { url: string; token: string } | { socket: string; agent?: string };

export interface CallOptions {
  /** An idempotency key: a change that is repeated with its key happens once. */
  key?: string;
  /** Ends the waiting, and never what is waited for. */
  signal?: AbortSignal;
  progress?(progress: { message?: string; runId?: string; status?: string; elapsedMs?: number }): void;
}

export interface Client {
  /** Who the token, or the socket, says that this is. */
  readonly actor: Actor;
  /** Sends a call once. If the link drops first, it rejects with `disconnected`. */
  call<M extends MethodName>(method: M, input: Input<M>, options?: CallOptions): Promise<Output<M>>;
  /** Repeats a call through outages under one key, for `forMs`: by default its `timeoutMs`, and 40 s more. */
  insist<M extends MethodName>(
    method: M,
    input: Input<M>,
    options?: CallOptions & { forMs?: number },
  ): Promise<Output<M>>;
  /** Resolves once events are on their way, with the way to stop listening. Those during an outage are missed. */
  on<Name extends EventName>(name: Name, listener: (data: Events[Name]) => void): Promise<() => void>;
  /** An open client keeps its process running. */
  close(): void;
}

export interface PtylineError extends Error {
  readonly code: ErrorCode;
  /** With `awaiting_approval` and `denied`: the approval's id. */
  readonly handle: string | undefined;
}

/** What every call rejects with. */
export const PtylineError: abstract new (...args: never[]) => PtylineError = Failure;

/** Once connected, the client redials by itself. It uses HTTP where WebSockets are blocked. */
export async function connect(target: Target): Promise<Client> {
  const { url, token, socket, agent } = { ...target } as Partial<Record<'url' | 'token' | 'socket' | 'agent', string>>;
  const client =
    url && token
      ? connectToRelay(relayUrl(url), { credentials: { token: () => Promise.resolve(token.trim()) } })
      : socket && connectToHost(socket, { agent });
  if (!client) throw new Failure('invalid_input', 'Give connect a url and a token, or the path of a socket.');
  const { actor } = await client.ready();
  client.persist();
  return {
    actor,
    call: (method, input, options) => client.call(method, input, options),
    insist: (method, input, options) => client.insist(method, input, options),
    async on(name, listener) {
      await client.watch();
      return client.on(name, listener);
    },
    close: () => client.close(),
  };
}
