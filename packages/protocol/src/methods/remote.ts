import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';
import { runMethods } from './runs.ts';

const { timeoutMs, maxChars } = runMethods['run.exec'].input.shape;
const PIECE = 512 * 1024;

/** Why an agent that must ask can give a run no input. */
export const UNSEEN_STDIN =
  'A person must approve this command, and would not see its stdin. Put the text in the command, as a here-document, or send it first with: ptyline cp';

/** Single commands on an SSH server. `run.wait`, `run.status` and `run.cancel` take their handles. */
export const remoteMethods = {
  'ssh.run': {
    description:
      "Run one command on an SSH profile's server, with no terminal, and wait for its exit code, stdout and stderr. A time-out leaves it running.",
    input: z.object({
      profile: s.ref,
      /** It tells apart profiles of one name. */
      workspace: s.ref.optional(),
      command: s.text(LIMITS.commandLength).min(1),
      /** What the command reads, up to 1 MiB. An agent that must ask cannot give any. */
      stdin: z.string().optional(),
      /** Of `stdin`. */
      encoding: z.enum(['utf8', 'base64']).default('utf8'),
      /** More of stdin is to come, by `ssh.input`. A command that must wait for approval gets none. */
      stdinOpen: z.boolean().default(false),
      timeoutMs,
      maxChars,
    }),
    output: s.runOutput,
    /** The handler finds the profile, among those of workspaces where the caller is an operator. */
    permission: 'user',
    agents: true,
    servedBy: 'relay',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/ssh/profiles/:profile/runs'],
  },
  'ssh.input': {
    description:
      'Send more stdin, as base64, to an SSH run that you started with stdinOpen. Once it has begun, 60 s without a call stops the command.',
    input: z.object({
      run: s.id,
      /** Of the first byte of `data` in all of stdin. Bytes that the run already has are passed over. */
      offset: s.count,
      data: z
        .base64()
        .max(Math.ceil(PIECE / 3) * 4)
        .default(''),
      /** Stdin ends after `data`, if all of that is taken. */
      end: z.boolean().default(false),
    }),
    output: z.object({
      /** The offset to go on from. It falls short while the command is not reading. */
      taken: s.count,
      /** The command has ended, or closed its stdin, so the rest is not wanted. */
      closed: z.boolean(),
    }),
    permission: 'session:operator',
    agents: true,
    servedBy: 'relay',
    changes: true,
    audit: 'journal',
    rest: ['POST', '/runs/:run/input'],
  },
  'ssh.output': {
    description: "Read the exact bytes of an SSH run's stdout or stderr, as base64.",
    input: z.object({
      run: s.id,
      stream: z.enum(['stdout', 'stderr']),
      offset: s.count.default(0),
      length: s.count.max(PIECE).default(PIECE),
    }),
    output: z.object({
      data: z.string(),
      /** Of all that is kept so far. */
      size: s.count,
      /** One of the streams had more than is kept. */
      overflowed: z.boolean(),
    }),
    permission: 'session:observer',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/runs/:run/bytes'],
  },
} as const satisfies MethodTable;
