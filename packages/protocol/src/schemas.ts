import { z } from 'zod';
import { LIMITS } from './limits.ts';

export const name = z
  .string()
  .normalize('NFC')
  .max(LIMITS.nameLength, `a name has at most ${LIMITS.nameLength} characters`)
  .regex(
    /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u,
    'a name is letters, digits, "_", "." and "-", and does not start with "." or "-"',
  );

/** Text that can be stored and handed to a program. */
export const text = (max: number): z.ZodString =>
  z
    .string()
    .max(max)
    .regex(/^[^\0]*$/, 'must not contain a NUL character');

/** A name or an id; for a session also `host/name`, and for a workspace also `private`. */
export const ref = text(2 * LIMITS.nameLength + 1)
  .min(1)
  .normalize('NFC');
export const id = z.string().regex(/^[\w-]{1,64}$/);
export const secret = z.string().trim().min(1).max(4096);
export const time = z.iso.datetime({ offset: true });
export const count = z.int().nonnegative();
export const empty = z.object({});

const { min: shortest, max: longest } = LIMITS.passwordLength;
export const password = z.string().min(shortest, `a password has at least ${shortest} characters`).max(longest);

function dimension({ min, max }: { min: number; max: number }): z.ZodNumber {
  const range = `must be a whole number from ${min} to ${max}`;
  return z.int(range).min(min, range).max(max, range);
}
export const cols = dimension(LIMITS.cols);
export const rows = dimension(LIMITS.rows);
export const environment = z.record(z.string().regex(/^[^=\0]+$/), text(256 * 1024));

export const role = z.enum(['observer', 'operator', 'admin']);
export type Role = z.infer<typeof role>;

/** `system` is ptyline itself, as when a lease lapses; `anonymous` is someone who failed to sign in. */
export const actor = z.object({
  id: z.string().max(64),
  name: text(256),
  kind: z.enum(['user', 'guest', 'agent', 'host', 'local', 'system', 'anonymous']),
});
export type Actor = z.infer<typeof actor>;

const colour = z.string().regex(/^#[0-9a-f]{6}$/i);

/** What the host needs in order to answer queries as the controller's terminal would. */
export const traits = z.object({
  foreground: colour.optional(),
  background: colour.optional(),
  palette: z.array(colour).max(16).optional(),
  kittyKeyboard: z.boolean().optional(),
});
export type Traits = z.infer<typeof traits>;

/** A session as its host knows it. */
export const hostSession = z.object({
  id,
  name,
  state: z.enum(['running', 'exited', 'lost']),
  alive: z.boolean(),
  pid: z.int().nullable(),
  command: z.array(text(256 * 1024)),
  cwd: text(4096),
  cols,
  rows,
  cursor: z.object({ row: count, col: count }),
  title: text(4096),
  exitCode: z.int().nullable(),
  signal: text(32).nullable(),
  /** Set once someone ends it, as in "restarted by oncall". */
  ending: text(512).nullish(),
  outputBytes: count,
  /** The log's end. A view that has reached it on a session that is not alive has everything. */
  logCursor: count,
  createdAt: time,
  endedAt: time.nullable(),
  /** What is wrong with this session's storage, if anything. */
  warning: text(1024).nullable(),
  epoch: count,
  controller: actor.extend({ view: id.nullable(), until: time.nullable(), sinceCursor: count }).nullable(),
  requests: z.array(actor.extend({ at: time })),
  views: z.array(z.object({ id, actor, client: text(32), readOnly: z.boolean() })),
});
export type HostSession = z.infer<typeof hostSession>;

/** A session as one caller sees it. While `online` is false the rest is the host's last report. */
export const session = hostSession.extend({
  host: z.string(),
  /** `local` for a session that no relay knows. */
  hostId: z.string(),
  online: z.boolean(),
  /** Null on the local socket, which knows no workspaces. */
  workspace: z.string().nullable(),
  owner: z.string(),
  can: z.object({ control: z.boolean(), manage: z.boolean() }),
});
export type Session = z.infer<typeof session>;

export const user = z.object({ id, name: z.string(), admin: z.boolean(), hasPassword: z.boolean(), createdAt: time });
export type User = z.infer<typeof user>;

export const workspace = z.object({
  id,
  name: z.string(),
  private: z.boolean(),
  role,
  members: z.array(z.object({ name: z.string(), role })),
  hosts: z.array(z.string()),
});
export type Workspace = z.infer<typeof workspace>;

export const host = z.object({
  id,
  name: z.string(),
  online: z.boolean(),
  owner: z.string(),
  platform: z.string().nullable(),
  version: z.string().nullable(),
  lastSeenAt: time.nullable(),
  /** The caller's workspaces that this host is open to. */
  workspaces: z.array(z.string()),
});
export type Host = z.infer<typeof host>;

export const token = z.object({
  id,
  kind: z.enum(['login', 'api']),
  user: z.string(),
  label: z.string(),
  issuedBy: z.string(),
  createdAt: time,
  expiresAt: time,
  current: z.boolean(),
});
export type Token = z.infer<typeof token>;

export const details = z.record(z.string(), z.unknown());

export const auditRow = z.object({
  id: count,
  at: time,
  actor,
  action: z.string(),
  outcome: z.enum(['ok', 'refused']),
  session: z.string().nullable(),
  sessionId: z.string().nullable(),
  workspace: z.string().nullable(),
  host: z.string().nullable(),
  details,
});
export type AuditRow = z.infer<typeof auditRow>;
