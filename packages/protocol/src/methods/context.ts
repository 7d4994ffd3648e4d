import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const shownCommand = s.command.extend({
  /** How its output ends, as a person would read it. */
  output: z.string(),
  /** Earlier output was left out. */
  truncated: z.boolean(),
});

const terminalContext = z.object({
  host: z.string(),
  os: z.string(),
  /** Null without shell integration, where no commands are known. */
  shell: z.string().nullable(),
  alive: z.boolean(),
  /** The recording is paused, so there is no directory, screen or command. */
  paused: z.boolean(),
  /** Null also where it may have been entered in a pause. */
  directory: z.string().nullable(),
  /** Wrapped lines are whole. `fullScreen`: a program such as an editor has the terminal. */
  screen: z.object({ cols: s.cols, rows: s.rows, text: z.string(), fullScreen: z.boolean() }).nullable(),
  /** Oldest first. */
  commands: z.array(shownCommand),
  /** The `offset` of the command that has the most output here: the one asked for, or else the last that failed. */
  focus: s.count.nullable(),
});
export type TerminalContext = z.infer<typeof terminalContext>;

export const contextMethods = {
  'session.context': {
    description:
      "Give a session's latest commands with the ends of their output, its screen and its directory: masked as recordings are, and with nothing from a pause. `command` is the output offset of one to give more of.",
    input: z.object({ session: s.ref, command: s.count.optional() }),
    output: terminalContext,
    permission: 'session:observer',
    agents: true,
    servedBy: 'both',
    changes: false,
    rest: ['GET', '/sessions/:session/context'],
  },
} as const satisfies MethodTable;
