import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

export const MEMORY = {
  /** Characters in a workspace's instructions, and in one fact. */
  instructions: 8000,
  fact: 1000,
  /** Facts in a workspace, and proposals that wait there. */
  facts: 200,
  proposals: 50,
} as const;

const stamp = z.object({ by: s.actor, at: s.time });

const instructions = z.object({
  text: z.string(),
  /** It grows with each change, from 0. */
  version: s.count,
  edited: stamp.nullable(),
});

const fact = z.object({
  id: s.id,
  text: z.string(),
  version: s.count,
  /** What an agent adds is `proposed`. No assistant or agent is given it until a person keeps it. */
  status: z.enum(['kept', 'proposed']),
  added: stamp,
  /** Of one that was proposed. */
  kept: stamp.nullable(),
  edited: stamp.nullable(),
});
export type Fact = z.infer<typeof fact>;

const memory = z.object({
  workspace: z.string(),
  instructions,
  /** Oldest first. */
  facts: z.array(fact),
  can: z.object({ instruct: z.boolean(), remember: z.boolean() }),
});
export type Memory = z.infer<typeof memory>;

const one = z.object({ workspace: s.ref });
const oneFact = one.extend({ fact: s.id });
const factText = s
  .text(8 * MEMORY.instructions)
  .trim()
  .min(1, 'a fact cannot be empty');
const writes = { permission: 'workspace:operator', servedBy: 'relay', changes: true } as const;

/** What the assistant is told in every conversation of a workspace. */
export const memoryMethods = {
  'memory.get': {
    description:
      "Read a workspace's instructions for the assistant, and its facts. An agent is given no proposed fact.",
    input: one,
    output: memory,
    permission: 'workspace:observer',
    agents: true,
    servedBy: 'relay',
    changes: false,
    rest: ['GET', '/workspaces/:workspace/memory'],
  },
  'memory.instruct': {
    description: "Replace a workspace's instructions for the assistant, unless they have changed since `version`.",
    input: one.extend({ text: s.text(8 * MEMORY.instructions), version: s.count }),
    output: instructions,
    ...writes,
    permission: 'workspace:admin',
    audit: ['text', 'version'],
    rest: ['PUT', '/workspaces/:workspace/memory/instructions'],
  },
  'memory.remember': {
    description: "Add a fact to a workspace's memory. An agent only proposes it, and a person decides.",
    input: one.extend({ text: factText }),
    output: fact,
    ...writes,
    agents: true,
    audit: ['id', 'text', 'status'],
    rest: ['POST', '/workspaces/:workspace/memory/facts'],
  },
  'memory.edit': {
    description: 'Reword a fact, unless it has changed since `version`.',
    input: oneFact.extend({ text: factText, version: s.count }),
    output: fact,
    ...writes,
    audit: ['id', 'text'],
    rest: ['PUT', '/workspaces/:workspace/memory/facts/:fact'],
  },
  'memory.keep': {
    description: 'Keep a proposed fact, so that assistants use it. With `version`, only if it has not changed since.',
    input: oneFact.extend({ version: s.count.optional() }),
    output: fact,
    ...writes,
    audit: ['id', 'text'],
    rest: ['POST', '/workspaces/:workspace/memory/facts/:fact/keep'],
  },
  'memory.forget': {
    description: 'Delete a fact or a proposal. With `version`, only if it has not changed since.',
    input: oneFact.extend({ version: s.count.optional() }),
    output: fact,
    ...writes,
    audit: ['id'],
    rest: ['DELETE', '/workspaces/:workspace/memory/facts/:fact'],
  },
} as const satisfies MethodTable;
