import {
  PtylineError,
  type Actor,
  type Call,
  type MethodName,
  type Output,
  type Parsed,
  type ServedBy,
} from '@ptyline/protocol';
import type { Principal } from './access/principal.ts';
import type { AuditEntry, Scope } from './audit/log.ts';
import type { Place } from './files/places.ts';
import type { HostRow } from './hosts/directory.ts';
import type { Known } from './recordings/directory.ts';
import type { Placed } from './sessions/registry.ts';
import type { Db } from './store/store.ts';
import type { Connection } from './transport/connection.ts';
import type { WorkspaceRow } from './workspaces/directory.ts';

export interface IssuedLogin {
  token: string;
  expiresAt: string;
  refreshToken: string;
}

export interface Consent {
  by: Actor;
  /** The directory that they were shown. */
  cwd: string;
  runId: string | null;
  remembered: boolean;
}

export interface Download {
  filename: string;
  type: string;
  body: AsyncIterable<string | Uint8Array, void, undefined>;
}

/** What a transport knows about a call. */
export interface Arrival {
  /** The caller, or why there is none. */
  principal: Principal | PtylineError;
  address: string;
  /** A person's word for an agent's call, with which the relay makes that call. */
  consent?: Consent;
  /** The body of an HTTP request that is a file. */
  upload?: AsyncIterable<Uint8Array> | undefined;
  /** Takes the file, where an HTTP request asks for that and not for its path. */
  download?: (file: Download) => void;
  /** Sockets only. */
  connection?: Connection;
  /** HTTP from the relay's own pages only. */
  cookies?: { refreshToken: string | undefined; set(login: IssuedLogin | null): void } | undefined;
}

/** A call in progress. */
export interface Context extends Arrival {
  /** Who the audit log will name. A handler that signs someone in sets it. */
  actor: Actor;
  scope: Scope;
  /** What the method's permission was checked against. */
  found: { session?: Placed; recording?: Known; workspace?: WorkspaceRow; host?: HostRow; place?: Place };
}

export interface Handling extends Context {
  call: Call;
  /** Makes the method's change, its audit row and its idempotency record in one transaction. `work` gives the output. */
  commit<T extends object>(
    work: (tx: Db, alsoAudit: (entry: Omit<AuditEntry, 'actor'>) => void) => Promise<T>,
  ): Promise<T>;
}

export type RelayMethod = ServedBy<'relay' | 'both'>;

/** The handlers of every method in some groups, such as `auth`. */
export type Handlers<Group extends string = string> = {
  [M in RelayMethod & `${Group}.${string}`]: (input: Parsed<M>, context: Handling) => Output<M> | Promise<Output<M>>;
};

export function userOf({ principal }: Arrival): Principal {
  if (principal instanceof PtylineError) throw principal;
  return principal;
}

export function socketOf({ connection }: Arrival, method: MethodName): Connection {
  if (!connection) throw new PtylineError('invalid_input', `${method} can be called only on a socket.`);
  return connection;
}

/** What authorisation found. A handler that asks for something its permission does not name is a bug. */
export function found<Kind extends keyof Context['found']>(
  context: Context,
  kind: Kind,
): NonNullable<Context['found'][Kind]> {
  const value = context.found[kind];
  if (!value) throw new Error(`The permission of this method names no ${kind}.`);
  return value;
}
