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
export const timeoutMs = count.max(LIMITS.longestWait, 'a wait lasts at most 24h').default(LIMITS.defaultWait);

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

/** A command as its shell reported it. Its output lies between the two offsets. */
export const command = z.object({
  command: z.string(),
  cwd: z.string(),
  actor,
  /** Null for one that was typed. */
  runId: id.nullable(),
  /** The assistant whose suggestion `actor` ran, and whether they changed it first. */
  suggestedBy: actor.extend({ edited: z.boolean() }).optional(),
  startedAt: time,
  /** These three are null while it runs. The exit code stays null if it was never learnt. */
  endedAt: time.nullable(),
  exitCode: z.int().nullable(),
  endOffset: count.nullable(),
  offset: count,
});
export type Command = z.infer<typeof command>;

/** A command among those of many sessions. Its cursors are where it shows in its session's recording. */
export const listedCommand = command.extend({
  session: z.string(),
  sessionId: id,
  host: z.string().nullable(),
  workspace: z.string().nullable(),
  cursor: count,
  endCursor: count.nullable(),
  /** It was given while the recording was paused, so `command` and `cwd` are empty. */
  withheld: z.boolean(),
});
export type ListedCommand = z.infer<typeof listedCommand>;

/** Something that an agent inside a session says it did. Nothing confirms it. */
export const step = z.object({
  kind: z.enum(['command', 'edit', 'tool']),
  phase: z.enum(['start', 'end']),
  /** The command, the file, or the tool's name. */
  text: text(4096),
  exitCode: z.int().optional(),
  failed: z.boolean().optional(),
});

/** Where a session's program runs, if not on its host. `id` and `name` are the profile's. */
export const sessionSsh = z.object({
  id,
  name: text(256),
  /** As in "deploy@db1:2222". */
  target: text(4096),
  /** Why it has no shell integration. */
  plain: text(512).optional(),
  /** Why the connection ended, unless its program did. */
  dropped: text(2048).optional(),
  /** It is one command of `ssh.run`, and is left out of lists. */
  run: z.literal(true).optional(),
});
export type SessionSsh = z.infer<typeof sessionSsh>;

/** A session as its host knows it. */
export const hostSession = z.object({
  id,
  name,
  state: z.enum(['running', 'exited', 'lost']),
  alive: z.boolean(),
  pid: z.int().nullable(),
  command: z.array(text(256 * 1024)),
  cwd: text(4096),
  ssh: sessionSsh.optional(),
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
  /** `off` for a local session, and where its workspace does not record. `full`: the workspace's quota is used up. */
  recording: z.enum(['on', 'paused', 'off', 'full']).default('off'),
  epoch: count,
  controller: actor
    .extend({
      view: id.nullable(),
      until: time.nullable(),
      sinceCursor: count,
      /** `run` covers one approved command and its cancel. */
      scope: z.enum(['keys', 'run']).default('keys'),
      /** The person who lent the lease to this agent. Their next keystroke takes it back. */
      lentBy: actor.nullable().default(null),
      /** They came by a link, and so cannot answer a request. */
      byLink: z.literal(true).optional(),
    })
    .nullable(),
  /** Agents from whom a person took control. Each stays out until it is handed back. */
  takenOver: z.array(z.object({ agent: actor, by: text(256) })).default([]),
  /** Null unless the session's shell has ptyline's integration. */
  shell: z
    .object({ name: text(32), atPrompt: z.boolean(), cwd: text(4096) })
    .nullable()
    .default(null),
  /** The shell's command in progress, its text cut to 1,024 characters. */
  running: command.pick({ command: true, actor: true, runId: true, startedAt: true }).nullable().default(null),
  /** The last step reported from inside that command. */
  step: step
    .extend({ agent: text(256), at: time })
    .nullable()
    .default(null),
  requests: z.array(actor.extend({ at: time })),
  views: z.array(z.object({ id, actor, client: text(32), readOnly: z.boolean() })),
});
export type HostSession = z.infer<typeof hostSession>;

/** Whether a guest whose link allows control may ask for the lease. */
export const admission = z.enum(['waiting', 'admitted', 'declined']);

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
  /** For those who manage it: the attached guests who wait to be admitted. */
  waiting: z.array(actor).optional(),
  /** For someone who came by a link. `admission` is null where it is read-only. */
  invitation: z
    .object({ by: z.string(), history: z.boolean(), admission: admission.nullable(), expiresAt: time })
    .optional(),
});
export type Session = z.infer<typeof session>;

export const user = z.object({
  id,
  name: z.string(),
  admin: z.boolean(),
  hasPassword: z.boolean(),
  /** Two-step sign-in, and single sign-on. `user.list` gives them to that user and to relay admins. */
  totp: z.boolean().optional(),
  sso: z.boolean().optional(),
  createdAt: time,
});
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

export const policy = z.enum(['observe', 'ask', 'auto']);
export type Policy = z.infer<typeof policy>;

export const agent = z.object({
  id,
  name: z.string(),
  owner: z.string(),
  /** Where its sessions start unless it names another workspace, and its policy there. */
  workspace: z.string().nullable(),
  policy: policy.nullable(),
  policies: z.array(z.object({ workspace: z.string(), policy })),
  createdAt: time,
  /** Of its token. Null if that has been revoked. */
  expiresAt: time.nullable(),
  mine: z.boolean(),
  /** Its user's built-in assistant, which has no token. */
  assistant: z.literal(true).optional(),
});
export type Agent = z.infer<typeof agent>;

/** What an approver is asked about. Every field is the agent's own text: show it through `printable`. */
const act = {
  /** `replace` is a start that ends the session which has its name. */
  kind: z.enum(['run', 'start', 'replace', 'restart']),
  /** Set for an act on files, whose `kind` is `run` and whose `command` describes it. The agent repeats its call. */
  files: z.enum(['read', 'write']).optional(),
  agent: z.string(),
  agentId: id,
  /** The agent's user. */
  owner: z.string(),
  command: z.string(),
  host: z.string(),
  cwd: z.string(),
  /** For a command or an act on files over SSH: each profile and its target, to show in place of `cwd`. */
  server: z.string().optional(),
  workspace: z.string(),
};

export const approval = z.object({
  id,
  status: z.enum(['pending', 'approved', 'denied', 'expired', 'withdrawn']),
  ...act,
  /** Variables set for the command. Their values are kept only while it is pending. */
  env: z.record(z.string(), z.string()),
  /** The short text that it writes to a file, for someone who can answer. */
  content: z.string().optional(),
  /** The session that it runs in or restarts; for a start, its name if it has one, and its id once started. */
  session: z.string().nullable(),
  sessionId: id.nullable(),
  runId: id.nullable(),
  createdAt: time,
  expiresAt: time,
  decidedBy: z.string().nullable(),
  /** Why it was denied or withdrawn. */
  reason: z.string().nullable(),
  /** The caller may approve or deny it. */
  canAnswer: z.boolean(),
});
export type Approval = z.infer<typeof approval>;

/** A remembered approval: this agent may run this very command in this directory of this host. */
export const rule = z.object({ id, ...act, envNames: z.array(z.string()), approvedBy: z.string(), createdAt: time });
export type Rule = z.infer<typeof rule>;

export const run = z.object({
  runId: id,
  sessionId: id,
  status: z.enum(['awaiting_approval', 'denied', 'running', 'done', 'cancelled', 'lost']),
  command: z.string(),
  actor,
  /** Null until it is known, which for a lost run is never. */
  exitCode: z.int().nullable(),
  /** The directory that it runs in and, once it has ended, the shell's. */
  cwd: z.string(),
  startedAt: time.nullable(),
  endedAt: time.nullable(),
  /** Why it was denied, cancelled or lost. */
  reason: z.string().nullable(),
  /** Set while it is awaiting approval, and if that was not given. */
  approvalId: id.nullable().default(null),
  /** The person who took the terminal from the agent while it ran. */
  takenOverBy: z.string().nullable(),
  /** It seems to be waiting for someone to type. */
  waitingForInput: z.boolean(),
});
export type Run = z.infer<typeof run>;

const byteRange = z.object({ from: count, to: count });

export const runOutput = run.extend({
  /** As a person would read it: no escapes, echo or prompt. */
  output: z.string(),
  /** Its middle was cut, and a line there says how to read the rest. */
  truncated: z.boolean(),
  /** The output offset to pass as `since` for what follows. */
  next: count,
  /** For `ssh.run`: the two streams apart, as text, and which bytes that is for `ssh.output`. */
  stdout: z.string().optional(),
  stderr: z.string().optional(),
  bytes: z.object({ stdout: byteRange, stderr: byteRange }).optional(),
});
export type RunOutput = z.infer<typeof runOutput>;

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
