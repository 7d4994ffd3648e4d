import { z } from 'zod';
import { modelName } from '../assistant-schemas.ts';
import { CONTEXT_TOKENS, PROVIDER_NAMES } from '../providers.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const provider = z.enum(PROVIDER_NAMES);

const status = z.object({
  /** The relay has a provider. */
  configured: z.boolean(),
  /** The workspace has not turned the assistant off. */
  enabled: z.boolean(),
  provider: provider.nullable(),
  /** The default. Null too where it is left to a server that has not named one yet. */
  model: z.string().nullable(),
});

const choice = z.object({
  provider,
  url: s.text(2000).optional(),
  model: modelName.optional(),
  /** Left out, the stored key stays if the URL does. Null removes it. */
  key: s.text(8192).nullable().optional(),
  /** The tokens that a request and its answer may take together. */
  context: s.count.min(CONTEXT_TOKENS.min).max(CONTEXT_TOKENS.max).optional(),
});

/** The source is `environment` while PTYLINE_AI_PROVIDER is set. All is null with no provider. */
const settings = z.object({
  source: z.enum(['environment', 'stored']).nullable(),
  provider: provider.nullable(),
  url: z.string().nullable(),
  model: z.string().nullable(),
  context: s.count.nullable(),
  hasKey: z.boolean(),
});

const used = z.object({
  requests: s.count,
  input: s.count,
  output: s.count,
  /** Requests that were cut short or came with no count, so that their tokens are missing. */
  uncounted: s.count,
});

const reads = { permission: 'user', servedBy: 'relay', changes: false } as const;
const admins = { permission: 'relay:admin', servedBy: 'relay', changes: true } as const;

/** The assistant's provider, where it may be asked, and what it has used. */
export const assistantMethods = {
  'assistant.status': {
    description: 'Say whether the assistant is set up, and whether it is on in a `workspace`.',
    input: z.object({ workspace: s.ref.optional() }),
    output: status,
    ...reads,
    rest: ['GET', '/assistant'],
  },
  'assistant.models': {
    description: "List the provider's models, the default first.",
    input: s.empty,
    output: z.array(z.string()),
    ...reads,
    rest: ['GET', '/assistant/models'],
  },
  'assistant.usage': {
    description: "Sum the caller's tokens over the last `days` (UTC). A relay admin gets everyone's.",
    input: z.object({ days: s.count.min(1).max(3660).default(30) }),
    output: z.array(
      used.extend({ user: z.string(), removed: z.boolean(), models: z.array(used.extend({ model: z.string() })) }),
    ),
    ...reads,
    rest: ['GET', '/assistant/usage'],
  },
  'assistant.enable': {
    description: 'Turn the assistant on or off in a workspace. Turning it off stops the answers in progress there.',
    input: z.object({ workspace: s.ref, enabled: z.boolean() }),
    output: status,
    permission: 'workspace:admin',
    servedBy: 'relay',
    changes: true,
    audit: ['enabled'],
    rest: ['PUT', '/workspaces/:workspace/assistant'],
  },
  'assistant.settings': {
    description: "Show the provider's settings and where they come from. The key is never shown.",
    input: s.empty,
    output: settings,
    ...admins,
    changes: false,
    rest: ['GET', '/assistant/provider'],
  },
  'assistant.configure': {
    description: "Set the provider. What is left out takes the provider's default.",
    input: choice,
    output: settings,
    ...admins,
    audit: ['provider', 'url', 'model', 'context'],
    rest: ['PUT', '/assistant/provider'],
  },
  'assistant.reset': {
    description: 'Remove the stored provider and its key.',
    input: s.empty,
    output: settings,
    ...admins,
    audit: [],
    rest: ['DELETE', '/assistant/provider'],
  },
  'assistant.test': {
    description: 'Ask a provider one short question: the one in use, or the one given. Its settings are not stored.',
    input: choice.partial({ provider: true }),
    output: z.object({
      provider,
      url: z.string(),
      model: z.string().nullable(),
      /** Null if it answered. */
      problem: z.string().nullable(),
      /** Whether the model accepts tools. Null if it did not answer. */
      tools: z.boolean().nullable(),
      milliseconds: s.count,
      models: z.array(z.string()),
    }),
    ...admins,
    audit: ['provider', 'url', 'model'],
    rest: ['POST', '/assistant/provider/test'],
  },
} as const satisfies MethodTable;
