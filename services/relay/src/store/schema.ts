import { isNotNull, isNull, sql } from 'drizzle-orm';
import { bigint, boolean, index, integer, pgTable, primaryKey, text, uniqueIndex } from 'drizzle-orm/pg-core';
import { bytea, time, whole } from './columns.ts';
import { MILESTONE } from './milestones.ts';

const createdAt = () => time('created_at').notNull().defaultNow();

/** One row: which relay this database belongs to, and which keyring. */
export const identity = pgTable('identity', {
  relayId: text('relay_id').primaryKey(),
  keyringId: text('keyring_id').notNull(),
});

export const users = pgTable(
  'users',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    passwordHash: text('password_hash'),
    admin: boolean().notNull(),
    createdAt: createdAt(),
    removedAt: time('removed_at'),
  },
  (table) => [
    uniqueIndex('users_name')
      .on(sql`lower(${table.name})`)
      .where(isNull(table.removedAt)),
  ],
);

/** What a JWT stands for, so that it can be revoked. The JWT itself is never stored. */
export const credentials = pgTable(
  'credentials',
  {
    id: text().primaryKey(),
    kind: text({ enum: ['login', 'api', 'agent'] }).notNull(),
    userId: text('user_id')
      .notNull()
      .references(() => users.id),
    /** For the kind `agent`, whose `userId` is the agent's user. */
    agentId: text('agent_id').references(() => agents.id),
    /** The token that made this one. Null where a login did. */
    parentId: text('parent_id'),
    label: text().notNull(),
    issuedBy: text('issued_by').notNull(),
    renews: boolean().notNull(),
    createdAt: createdAt(),
    expiresAt: time('expires_at').notNull(),
    revokedAt: time('revoked_at'),
  },
  (table) => [index('credentials_user').on(table.userId)],
);

/** One-time codes, by their hash. */
export const codes = pgTable('codes', {
  hash: text().primaryKey(),
  kind: text({ enum: ['login', 'phone', 'start', 'sso', 'invitation', 'enrolment', 'spent'] }).notNull(),
  userId: text('user_id')
    .notNull()
    .references(() => users.id),
  hostName: text('host_name'),
  expiresAt: time('expires_at').notNull(),
});

export const workspaces = pgTable(
  'workspaces',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    privateTo: text('private_to')
      .unique()
      .references(() => users.id),
    record: boolean().notNull().default(true),
    /** Null keeps recordings until they are deleted. */
    retentionDays: integer('retention_days'),
    /** Its own patterns to mask, as a JSON array. They are encrypted, since one may spell out a secret. */
    sealedPatterns: text('sealed_patterns'),
    createdAt: createdAt(),
  },
  (table) => [
    uniqueIndex('workspaces_name')
      .on(sql`lower(${table.name})`)
      .where(isNull(table.privateTo)),
  ],
);

export const members = pgTable(
  'members',
  {
    workspaceId: text('workspace_id')
      .notNull()
      .references(() => workspaces.id),
    userId: text('user_id')
      .notNull()
      .references(() => users.id),
    role: text({ enum: ['observer', 'operator', 'admin'] }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.userId] }), index('members_user').on(table.userId)],
);

export const hosts = pgTable(
  'hosts',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    ownerId: text('owner_id')
      .notNull()
      .references(() => users.id),
    platform: text(),
    version: text(),
    createdAt: createdAt(),
    lastSeenAt: time('last_seen_at'),
    removedAt: time('removed_at'),
  },
  (table) => [
    uniqueIndex('hosts_name')
      .on(sql`lower(${table.name})`)
      .where(isNull(table.removedAt)),
  ],
);

/** A host is open to these workspaces, which always include its owner's private one. */
export const openings = pgTable(
  'openings',
  {
    workspaceId: text('workspace_id')
      .notNull()
      .references(() => workspaces.id),
    hostId: text('host_id')
      .notNull()
      .references(() => hosts.id),
  },
  (table) => [primaryKey({ columns: [table.workspaceId, table.hostId] })],
);

/** The last event stored from each process of each host. */
export const journals = pgTable(
  'journals',
  {
    hostId: text('host_id')
      .notNull()
      .references(() => hosts.id),
    journal: text().notNull(),
    seq: bigint({ mode: 'number' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.hostId, table.journal] })],
);

export const sessions = pgTable(
  'sessions',
  {
    id: text().primaryKey(),
    /** The last that it had. */
    name: text().notNull().default(''),
    /** Null for a recording that was imported. */
    hostId: text('host_id').references(() => hosts.id),
    workspaceId: text('workspace_id')
      .notNull()
      .references(() => workspaces.id),
    ownerId: text('owner_id')
      .notNull()
      .references(() => users.id),
    /** The agent that started it, which owns it along with its user. */
    agentId: text('agent_id').references(() => agents.id),
    /** JSON of the host's last report. Null before the first, and once the session is off its host. */
    report: text(),
    /** Everyone but its owner reads only from this position, time and audit row on. */
    floorCursor: whole('floor_cursor').notNull().default(0),
    floorOffset: whole('floor_offset').notNull().default(0),
    floorTime: whole('floor_time').notNull().default(0),
    floorRow: whole('floor_row').notNull().default(0),
    createdAt: createdAt(),
  },
  (table) => [index('sessions_workspace').on(table.workspaceId), index('sessions_name').on(table.name)],
);

export const agents = pgTable(
  'agents',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    ownerId: text('owner_id')
      .notNull()
      .references(() => users.id),
    /** Where its sessions start unless it names a workspace. */
    homeId: text('home_id')
      .notNull()
      .references(() => workspaces.id),
    /** Its user's assistant, for which the relay itself makes calls. */
    assistant: boolean().notNull().default(false),
    createdAt: createdAt(),
    revokedAt: time('revoked_at'),
  },
  (table) => [
    uniqueIndex('agents_name')
      .on(table.ownerId, sql`lower(${table.name})`)
      .where(isNull(table.revokedAt)),
  ],
);

/** An agent in a workspace. */
const agentIn = () => ({
  agentId: text('agent_id')
    .notNull()
    .references(() => agents.id),
  workspaceId: text('workspace_id')
    .notNull()
    .references(() => workspaces.id),
});

export const policies = pgTable(
  'policies',
  { ...agentIn(), policy: text({ enum: ['observe', 'ask', 'auto'] }).notNull() },
  (table) => [primaryKey({ columns: [table.agentId, table.workspaceId] })],
);

/** What an agent wants to do, and where. */
const act = () => ({
  id: text().primaryKey(),
  ...agentIn(),
  hostId: text('host_id')
    .notNull()
    .references(() => hosts.id),
  /** `read` and `write` are acts on files. */
  kind: text({ enum: ['run', 'start', 'replace', 'restart', 'read', 'write'] }).notNull(),
  /** These two are masked. */
  command: text().notNull(),
  cwd: text().notNull(),
  envNames: text('env_names').array().notNull(),
  /** A keyed digest of all this but `cwd`, and of the variables' values. */
  digest: text().notNull(),
  createdAt: createdAt(),
});

export const approvals = pgTable(
  'approvals',
  {
    ...act(),
    status: text({ enum: ['pending', 'approved', 'denied', 'expired', 'withdrawn'] }).notNull(),
    /** The call to make, encrypted, since it may set variables. Null once it has been made, or never will be. */
    sealedCall: text('sealed_call'),
    /** Digests of the call's input, by which a repeat joins it, and of the idempotency keys that it came under. */
    inputDigest: text('input_digest').notNull(),
    keys: text().array().notNull(),
    sessionId: text('session_id'),
    sessionName: text('session_name'),
    runId: text('run_id').unique(),
    /** The agent has been told what came of its start, or has begun its act on files, so that asking again is a new request. */
    collected: boolean().notNull().default(false),
    expiresAt: time('expires_at').notNull(),
    decidedBy: text('decided_by').references(() => users.id),
    reason: text(),
  },
  (table) => [
    index('approvals_agent').on(table.agentId, table.createdAt),
    index('approvals_open').on(table.createdAt).where(isNotNull(table.sealedCall)),
  ],
);

/** Remembered approvals. */
export const rules = pgTable(
  'rules',
  {
    ...act(),
    /** The exact directory, encrypted, where `cwd` has a mask in it. */
    sealedCwd: text('sealed_cwd'),
    approvedBy: text('approved_by')
      .notNull()
      .references(() => users.id),
  },
  (table) => [index('rules_digest').on(table.digest)],
);

/** Names are copied in, since a row says what things were called at the time. */
export const audit = pgTable(
  'audit',
  {
    id: bigint({ mode: 'number' }).primaryKey(),
    at: time('at').notNull(),
    actorId: text('actor_id').notNull(),
    actorName: text('actor_name').notNull(),
    actorKind: text('actor_kind').notNull(),
    action: text().notNull(),
    outcome: text({ enum: ['ok', 'refused'] }).notNull(),
    sessionId: text('session_id'),
    sessionName: text('session_name'),
    workspaceId: text('workspace_id'),
    workspaceName: text('workspace_name'),
    hostId: text('host_id'),
    hostName: text('host_name'),
    /** The user whom it concerns, who may always read it. */
    subjectId: text('subject_id'),
    /** JSON as text, so that it reads back byte for byte. */
    details: text().notNull(),
    digest: bytea().notNull(),
    /** Set once an erasure has rewritten `details`: a keyed digest of them as they now are, and of `digest`. */
    erasure: bytea(),
    hash: bytea().notNull(),
  },
  (table) => [
    index('audit_session').on(table.sessionId, table.id),
    index('audit_session_at').on(table.sessionId, table.at, table.id),
    index('audit_session_name').on(table.sessionName),
    index('audit_workspace').on(table.workspaceId, table.id),
    index('audit_actor').on(sql`lower(${table.actorName})`, table.id),
    index('audit_milestones').on(table.sessionId, table.id).where(MILESTONE),
    index('audit_milestones_order').on(table.id).where(MILESTONE),
    index('audit_at').on(table.at),
  ],
);

export const idempotency = pgTable('idempotency', {
  /** A keyed digest of the principal, the method and the key. */
  key: text().primaryKey(),
  inputDigest: text('input_digest').notNull(),
  /** JSON, encrypted. Null where the answer held a credential. */
  output: text(),
  createdAt: createdAt(),
});
