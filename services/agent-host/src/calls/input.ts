import { isUtf8 } from 'node:buffer';
import { constants } from 'node:os';
import { LIMITS, PtylineError, type Parsed } from '@ptyline/protocol';
import { encodeKey, encodeMouse, keystrokes, parseKey, paste, type Key } from '@ptyline/terminal';
import { sendStrokes, takeTerminal, type Stroke } from '../driving/strokes.ts';
import { foregroundGroup } from '../session/foreground.ts';
import type { Session } from '../session/session.ts';
import type { Sessions } from '../sessions.ts';
import type { Handlers } from './handlers.ts';

type Name = `session.${'write' | 'keys' | 'mouse' | 'signal' | 'resize'}`;

const invalid = (message: string): PtylineError => new PtylineError('invalid_input', message);

/** Acting on a session's terminal with no view attached. */
export function inputCalls(sessions: Sessions): Handlers<Name> {
  return {
    'session.write'(input, caller, call) {
      const strokes = textStrokes(input);
      mustFit(strokes, input);
      return sendStrokes(sessions.find(input.session), strokes, input.delayMs, caller, call);
    },
    'session.keys'(input, caller, call) {
      const strokes = keyStrokes(input);
      mustFit(strokes, input);
      return sendStrokes(sessions.find(input.session), strokes, input.delayMs, caller, call);
    },
    'session.mouse'(input, caller, call) {
      const session = sessions.find(input.session);
      session.mustBeAlive();
      const data = mouseReports(session, input);
      return sendStrokes(session, [{ encode: () => data }], 0, caller, call);
    },
    'session.signal'({ session: ref, signal: given }, caller, call) {
      const [session, signal] = [sessions.find(ref), signalNamed(given)];
      if (session.remote)
        throw new PtylineError(
          'conflict',
          'A signal would reach ssh, and not the program on the server. None was sent. Use: ptyline send-key Ctrl-C',
        );
      takeTerminal(session, caller, call);
      const { offset } = session.stream.position;
      const group = session.stored.pid && foregroundGroup(session.stored.pid);
      if (!group) throw new PtylineError('conflict', 'No program is in the foreground, and no signal was sent.');
      try {
        process.kill(-group, signal);
      } catch (error) {
        throw (error as NodeJS.ErrnoException).code === 'EPERM'
          ? new PtylineError('forbidden', 'The foreground program runs as another user. Try: ptyline send-key Ctrl-C')
          : new PtylineError('conflict', 'The foreground program has just ended, and no signal was sent.');
      }
      session.journal(caller.actor, 'session.signal', { signal });
      return { signal, offset };
    },
    async 'session.resize'({ session: ref, cols, rows }, caller, call) {
      const session = sessions.find(ref);
      takeTerminal(session, caller, call);
      const lender = session.report().controller?.lentBy;
      if (lender) throw new PtylineError('lease_held', `This is ${lender.name}'s terminal, so its size stays.`);
      session.resize({ cols, rows });
      session.journal(caller.actor, 'session.resize', { cols, rows });
      await session.settled();
      return session;
    },
  };
}

function textStrokes({ data, encoding, paste: pasted, delayMs }: Parsed<'session.write'>): Stroke[] {
  const bytes = Buffer.from(data, encoding);
  if (bytes.length > LIMITS.callData)
    throw new PtylineError('too_large', `One write takes at most ${LIMITS.callData} bytes. Send the rest in another.`);
  if (!pasted || bytes.length === 0) {
    if (delayMs > 0 && bytes.length > 4 * LIMITS.keys) throw tooManyStrokes();
    const ofScript = delayMs > 0 && /[\r\n]/.test(bytes.toString().trim());
    return (delayMs > 0 ? keystrokes(bytes) : [bytes]).map((part) => ({ encode: () => part, ofScript }));
  }
  if (delayMs > 0) throw invalid('A paste arrives at once, so it takes no delay.');
  if (!isUtf8(bytes)) throw invalid('Only UTF-8 text can be pasted, and nothing was. Convert it first, as with iconv.');
  const text = new TextDecoder().decode(bytes);
  return [{ encode: ({ bracketedPaste }) => Buffer.from(paste(text, bracketedPaste)) }];
}

/** With no delay, keys go together up to each Escape. */
function keyStrokes({ keys, delayMs }: Parsed<'session.keys'>): Stroke[] {
  const groups: Key[][] = [];
  for (const name of keys) {
    const key = parseKey(name);
    if (!key)
      throw invalid(
        `Unknown key "${name}", so nothing was sent. A key is one character or a name such as Enter, Tab, Escape, Up, F1 or Ctrl-C. For text, use: ptyline write`,
      );
    const group = groups.at(-1);
    if (group && delayMs === 0 && !isEscape(group.at(-1))) group.push(key);
    else groups.push([key]);
  }
  return groups.map((group) => ({
    encode: (modes) => Buffer.from(group.map((key) => encodeKey(key, modes)).join('')),
    escapes: isEscape(group.at(-1)),
  }));
}

const isEscape = (key: Key | undefined): boolean => key?.name === 'escape' || (key?.name === '[' && key.ctrl);

const tooManyStrokes = (): PtylineError =>
  new PtylineError('too_large', `At most ${LIMITS.keys} keystrokes are typed one by one. Leave out the delay.`);

function mustFit(strokes: Stroke[], { delayMs, timeoutMs }: { delayMs: number; timeoutMs: number }): void {
  if (strokes.length > LIMITS.keys) throw tooManyStrokes();
  const takes = (strokes.length - 1) * delayMs;
  if (takes > timeoutMs)
    throw invalid(`Typing that would take ${takes} ms, and nothing was typed. Lower the delay, or raise timeoutMs.`);
}

function mouseReports({ stream: { screen } }: Session, input: Parsed<'session.mouse'>): Buffer {
  const { action, row, col, button, direction, count, modifiers } = input;
  const { cols, rows } = screen.size;
  if (row >= rows || col >= cols)
    throw invalid(`That is off the screen, whose rows are 0 to ${rows - 1} and columns 0 to ${cols - 1}.`);
  const [ctrl, alt, shift] = [modifiers.includes('ctrl'), modifiers.includes('alt'), modifiers.includes('shift')];
  const act = { button: action === 'click' ? button : direction, row, col, ctrl, alt, shift };
  const report = encodeMouse(act, screen.inputModes);
  if (report === 'out of reach')
    throw new PtylineError('conflict', "The program's mouse encoding cannot reach that far. Make the session smaller.");
  if (report !== 'unwanted') return Buffer.concat(Array<Uint8Array>(count).fill(report));
  const instead =
    action === 'click' ? 'Use: ptyline send-key' : 'For earlier lines, use: ptyline view --scrollback 100';
  throw new PtylineError('conflict', `The program has not asked for the mouse, so nothing was sent. ${instead}`);
}

/** Reads `INT`, `sigint` or `2`. */
function signalNamed(given: string): NodeJS.Signals {
  const wanted = `SIG${given.toUpperCase().replace(/^SIG/, '')}`;
  const [name] =
    Object.entries(constants.signals).find(([each, number]) => each === wanted || String(number) === given) ?? [];
  if (!name) throw invalid(`"${given}" is not a signal. Try INT, TERM, KILL, HUP, QUIT, STOP, CONT or USR1.`);
  return name as NodeJS.Signals;
}
