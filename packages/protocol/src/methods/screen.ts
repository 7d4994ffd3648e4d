import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const one = z.object({ session: s.ref });
const settleMs = s.count.max(LIMITS.longestWait).default(0);
const pattern = z.string().min(1).max(LIMITS.patternLength);
const flag = z.literal(true).optional();

/** One of the 256 numbered colours, or `#rrggbb`. */
const colour = z.union([s.count.max(255), z.string()]);

/** Neighbouring cells that look alike. A span starts where the one before it ends. */
export const span = z.object({
  text: z.string(),
  fg: colour.optional(),
  bg: colour.optional(),
  bold: flag,
  dim: flag,
  italic: flag,
  underline: z.enum(['single', 'double', 'curly', 'dotted', 'dashed']).optional(),
  underlineColor: colour.optional(),
  strike: flag,
  overline: flag,
  blink: flag,
  inverse: flag,
  /** Each character takes two cells. */
  wide: flag,
  /** The text is one character of several code points. */
  joined: flag,
});

const screen = z.object({
  cols: s.cols,
  rows: s.rows,
  cursor: s.hostSession.shape.cursor,
  lines: z.array(z.string()),
  offset: s.count,
  ...s.hostSession.pick({ state: true, alive: true, exitCode: true, signal: true }).shape,
  /** For an agent: the person who took the terminal from it. */
  takenOverBy: z.string().nullable().default(null),
});

/** The time between keystrokes. Typing that would take longer than `timeoutMs` is refused. */
const pace = { delayMs: s.count.max(LIMITS.longestWait).default(0), timeoutMs: s.timeoutMs };
/** `offset` is where the output stood before the input: pass it as `since`. */
const sent = z.object({ bytes: s.count, offset: s.count });

const hosted = { agents: true, servedBy: 'both' } as const;
const change = { ...hosted, permission: 'session:operator', changes: true, audit: 'journal' } as const;
const read = { ...hosted, permission: 'session:observer', changes: false } as const;

/** Reading a session and typing into it, with no view attached. */
export const screenMethods = {
  'session.view': {
    description:
      'Read the screen as a person sees it, once output has been quiet for `settleMs` (5 s at most). `color` adds styled spans, which show what is highlighted.',
    input: one.extend({
      settleMs,
      color: z.boolean().default(false),
      /** Rows from above the screen, which come first in `lines`. */
      scrollback: s.count.default(0),
      /** Read the output after this offset, in place of the screen. */
      since: s.count.optional(),
      /** Keep the lines that match, and `context` lines around each. */
      grep: pattern.optional(),
      context: s.count.default(0),
    }),
    output: screen.extend({
      /** With `scrollback` or `grep`: the row of each line. Scrollback is negative. */
      lineRows: z.array(z.int()).optional(),
      /** With `since` or `scrollback`: earlier lines were left out. */
      truncated: z.boolean().optional(),
      /** With `color`: the spans of each line. */
      spans: z.array(z.array(span)).optional(),
      /** With `color`: the cursor's shape, and the colours that spans refer to, as `#rrggbb`. */
      look: z
        .object({
          cursor: z.enum(['block', 'underline', 'bar', 'hidden']),
          cursorColor: z.string(),
          foreground: z.string(),
          background: z.string(),
          /** The numbered colours in use. */
          palette: z.record(z.string(), z.string()),
        })
        .optional(),
    }),
    ...read,
    rest: ['GET', '/sessions/:session/view'],
  },
  'session.wait': {
    description:
      'Wait until a regular expression in `text` shows, `gone` no longer does, the shell is at its `prompt` or the program has `exit`ed; with none of these, until output is quiet. Gives the screen, and `met: false` on a time-out. Pass the `offset` of your input as `since` to match only later output.',
    input: one.extend({
      text: z.array(pattern).max(LIMITS.patterns).default([]),
      gone: pattern.optional(),
      prompt: z.boolean().default(false),
      exit: z.boolean().default(false),
      since: s.count.optional(),
      /** To go on from an earlier answer: whatever has been on the screen from that `offset` on counts. */
      from: s.count.optional(),
      /** How long counts as quiet: 500 if absent. Beside another condition, it is the quiet to wait for after that. */
      settleMs: settleMs.unwrap().optional(),
      timeoutMs: s.timeoutMs,
    }),
    output: screen.extend({
      met: z.boolean(),
      /** What ended the wait. `exit` is not `met` unless it was asked for. */
      reason: z.enum(['text', 'gone', 'prompt', 'quiet', 'exit', 'timeout']),
      /** With `text`: which of the patterns matched, and what. */
      match: z.object({ pattern: z.string(), text: z.string() }).optional(),
      /** With `prompt`: there is no shell integration, so it went by how the screen looks. */
      guessed: flag,
      /** With `text`: some output was not searched, being no longer kept or too much for the time. */
      skipped: flag,
    }),
    ...read,
    rest: ['GET', '/sessions/:session/wait'],
  },
  'session.output': {
    description:
      'Read a page of raw output, base64-encoded. `offset` is past `since` where the bytes between are not kept.',
    input: one.extend({
      since: s.count.default(0),
      tailLines: s.count.optional(),
      settleMs,
      /** With nothing after `since`, how long to wait for more. */
      waitMs: s.count.max(20_000).default(0),
    }),
    output: z.object({ data: z.string(), offset: s.count, next: s.count, end: s.count, alive: z.boolean() }),
    ...read,
    rest: ['GET', '/sessions/:session/output'],
  },
  'session.write': {
    description:
      'Type text into a session, taking its lease if that is free. No newline is added: "\\r" is Enter. `paste` sends it as a terminal pastes.',
    input: one.extend({
      data: z.string(),
      encoding: z.enum(['utf8', 'base64']).default('utf8'),
      paste: z.boolean().default(false),
      ...pace,
    }),
    output: sent,
    ...change,
    rest: ['POST', '/sessions/:session/input'],
  },
  'session.keys': {
    description:
      'Press keys in order: Enter, Tab, Escape, Space, Backspace, Delete, Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown, F1 to F12 or one character, each with any of Ctrl-, Alt- and Shift-. With an unknown name nothing is sent.',
    input: one.extend({ keys: z.array(z.string().max(64)).min(1).max(LIMITS.keys), ...pace }),
    output: sent,
    ...change,
    rest: ['POST', '/sessions/:session/keys'],
  },
  'session.mouse': {
    description:
      'Click or scroll at a row and column, counted from 0. A click is refused unless the program has asked for the mouse.',
    input: one.extend({
      action: z.enum(['click', 'scroll']),
      row: s.count,
      col: s.count,
      button: z.enum(['left', 'middle', 'right']).default('left'),
      direction: z.enum(['up', 'down']).default('down'),
      /** Clicks, or notches of the wheel. */
      count: s.count.min(1).max(LIMITS.mouseCount).default(1),
      modifiers: z.array(z.enum(['ctrl', 'alt', 'shift'])).default([]),
    }),
    output: sent,
    ...change,
    rest: ['POST', '/sessions/:session/mouse'],
  },
  'session.signal': {
    description: "Send a signal, such as INT, TERM or KILL, to the program in the foreground of a session's terminal.",
    input: one.extend({ signal: z.string().min(1).max(16) }),
    output: z.object({ signal: z.string(), offset: s.count }),
    ...change,
    rest: ['POST', '/sessions/:session/signal'],
  },
  'session.resize': {
    description: "Set a session's size, taking its lease if that is free.",
    input: one.extend({ cols: s.cols, rows: s.rows }),
    output: s.session,
    ...change,
    rest: ['PUT', '/sessions/:session/size'],
  },
} as const satisfies MethodTable;
