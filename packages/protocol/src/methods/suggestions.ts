import { z } from 'zod';
import { ASSISTANT } from '../assistant.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** `command` is that of one of the turn's shell blocks. */
const input = z.object({ session: s.ref, turn: s.id, command: s.text(ASSISTANT.suggestion).trim().min(1) });
const act = { input, permission: 'session:operator', servedBy: 'relay', changes: true, audit: 'journal' } as const;

/** Taking up a command from an answer. It is the person's own act, and the command names who suggested it. */
export const suggestionMethods = {
  'suggestion.insert': {
    description: "Put a command from an answer on the shell's empty input line. Nothing runs until Enter.",
    output: s.empty,
    ...act,
    rest: ['POST', '/sessions/:session/suggestions/insert'],
  },
  'suggestion.run': {
    description: 'Start a command from an answer in the live shell, and return its handle at once.',
    output: s.run,
    ...act,
    rest: ['POST', '/sessions/:session/suggestions/run'],
  },
} as const satisfies MethodTable;
