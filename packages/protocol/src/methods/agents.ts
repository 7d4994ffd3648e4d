import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const ttlMs = z
  .int()
  .min(1000, 'a token lasts at least 1s')
  .max(366 * 86_400_000, 'a token lasts at most 366d')
  .optional();
const issued = z.object({ id: s.id, name: z.string(), token: z.string(), expiresAt: s.time, url: z.string() });
/** An approval's id, or its run's. */
const one = z.object({ id: s.id });
const onRelay = { permission: 'user', servedBy: 'relay' } as const;
const ACT = ['id', 'agent', 'command', 'cwd'] as const;

/** Agents, and the approvals that they wait for. */
export const agentMethods = {
  'agent.create': {
    description: 'Create an agent that belongs to the caller, and its token.',
    input: z.object({ name: s.name, workspace: s.ref, policy: s.policy.default('ask'), ttlMs }),
    output: issued,
    ...onRelay,
    changes: true,
    secret: true,
    audit: ['id', 'name', 'policy', 'expiresAt'],
    rest: ['POST', '/agents'],
  },
  'agent.list': {
    description: "List the caller's agents, and others' in the caller's workspaces.",
    input: s.empty,
    output: z.array(s.agent),
    ...onRelay,
    changes: false,
    rest: ['GET', '/agents'],
  },
  'agent.policy': {
    description:
      "Set an agent's policy in a workspace; null takes it out. A workspace admin may only tighten another's.",
    input: z.object({ agent: s.ref, workspace: s.ref, policy: s.policy.nullable() }),
    output: z.object({ name: z.string() }),
    ...onRelay,
    changes: true,
    audit: ['name', 'policy'],
    rest: ['PUT', '/agents/:agent/policies/:workspace'],
  },
  'agent.rotate': {
    description: "Issue a new token for the caller's agent, and revoke its last.",
    input: z.object({ agent: s.ref, ttlMs }),
    output: issued,
    ...onRelay,
    changes: true,
    secret: true,
    audit: ['id', 'name', 'expiresAt'],
    rest: ['POST', '/agents/:agent/token'],
  },
  'agent.revoke': {
    description: 'Revoke an agent, with its leases and approvals. For its user and relay admins.',
    input: z.object({ agent: s.ref }),
    output: z.object({ id: s.id, name: z.string() }),
    ...onRelay,
    changes: true,
    audit: ['id', 'name'],
    rest: ['DELETE', '/agents/:agent'],
  },

  'approval.list': {
    description: "List pending approvals in the caller's workspaces, oldest first; for an agent, its own.",
    input: s.empty,
    output: z.array(s.approval),
    ...onRelay,
    agents: true,
    changes: false,
    rest: ['GET', '/approvals'],
  },
  'approval.wait': {
    description: 'Wait until an approval is answered and its act begun, or until it expires.',
    input: one.extend({ timeoutMs: s.timeoutMs }),
    output: s.approval,
    ...onRelay,
    agents: true,
    changes: false,
    rest: ['GET', '/approvals/:id'],
  },
  'approval.approve': {
    description:
      'Approve one act, which then begins. `remember` covers the same command in the same place from now on.',
    input: one.extend({ remember: z.boolean().default(false) }),
    output: s.approval,
    ...onRelay,
    changes: true,
    audit: [...ACT, 'remember'],
    rest: ['POST', '/approvals/:id/approve'],
  },
  'approval.deny': {
    description: 'Deny an act. The agent is told the reason.',
    input: one.extend({ reason: s.text(1024).optional() }),
    output: s.approval,
    ...onRelay,
    changes: true,
    audit: [...ACT, 'reason'],
    rest: ['POST', '/approvals/:id/deny'],
  },
  'approval.rules': {
    description: "List the remembered approvals in the caller's workspaces.",
    input: s.empty,
    output: z.array(s.rule),
    ...onRelay,
    changes: false,
    rest: ['GET', '/rules'],
  },
  'approval.forget': {
    description: 'Withdraw a remembered approval.',
    input: z.object({ id: s.id }),
    output: s.rule,
    ...onRelay,
    changes: true,
    audit: ACT,
    rest: ['DELETE', '/rules/:id'],
  },
} as const satisfies MethodTable;
