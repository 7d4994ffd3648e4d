import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, METHODS, PtylineError, type Output, type Session } from '@ptyline/protocol';
import { ASKS, CHANGES, countdown, tool, type Use } from '../tool.ts';
import { awaited, look, lookAfter, seen, SETTLE } from './screen.ts';

const write = METHODS['session.write'].input.shape;
const wait = METHODS['session.wait'].input.shape;
/** Milliseconds between looks at who has control. One request cannot hear events. */
const POLL = 200;
const POLLS_PER_PROGRESS = 25;

/** Asks for the keys and waits for a person's answer. Throws unless they are given. */
async function gainControl(use: Use, session: string, left: () => number): Promise<void> {
  const me = await use.call('auth.whoami', {});
  const hasKeys = ({ controller }: Session): boolean => controller?.id === me.id && controller.scope === 'keys';
  let status = await use.call('lease.request', { session });
  for (let polls = 0; !hasKeys(status); polls++) {
    const taker = status.takenOver.find(({ agent }) => agent.id === me.id)?.by;
    if (!status.alive) throw new PtylineError('session_ended', 'The program has ended.');
    if (!status.requests.some(({ id }) => id === me.id))
      throw new PtylineError('denied', 'Your request for control was declined, or has expired.');
    if (left() === 0 && taker) throw new PtylineError('taken_over', `${taker} has not handed control back yet.`);
    if (left() === 0)
      throw new PtylineError(
        'lease_held',
        `Nobody has given you control yet, and nothing was typed. Your request stands: tell your user, who answers in the web app or with "ptyline lease grant ${me.name} -s ${status.name}".`,
      );
    if (polls % POLLS_PER_PROGRESS === 0) use.say('Waiting for a person to give you control');
    await sleep(Math.min(POLL, left()), null, { signal: use.signal });
    status = await use.call('session.status', { session });
  }
}

export const typingTools = [
  tool({
    name: 'type',
    description:
      'Type text and then press keys, in an editor, menu, REPL or prompt, and get the screen that results. For shell commands use exec. If you lack control, this asks a person for it and waits.',
    annotations: CHANGES,
    input: {
      session: write.session,
      text: write.data.optional().describe('A newline presses Enter; none is added'),
      keys: METHODS['session.keys'].input.shape.keys
        .optional()
        .describe('Such as Enter, Escape, Tab, Up, PageDown, F5, Ctrl-C, Alt-x, q'),
      paste: write.paste.describe('Paste the text, so that editors do not indent it'),
      waitFor: wait.gone.describe('A regex to wait for in the output that follows'),
      timeoutMs: wait.timeoutMs,
    },
    output: awaited,
    async run({ session, text, keys, paste, waitFor, timeoutMs }, use) {
      if (!text && !keys) throw new PtylineError('invalid_input', 'Give text, keys or both.');
      const left = countdown(timeoutMs);
      const press = (): Promise<Output<'session.keys'>> => use.call('session.keys', { session, keys: keys ?? [] });
      const begin = (): Promise<Output<'session.write'>> =>
        text
          ? use.call('session.write', { session, paste, data: paste ? text : text.replace(/\r?\n/g, '\r') })
          : press();

      const { offset } = await begin().catch(async (error: unknown) => {
        if (!hasCode(error, 'lease_held')) throw error;
        const before = await look(use, session);
        await gainControl(use, session, left);
        // Whoever had the terminal meanwhile may have left another program in it.
        if ((await look(use, session)).screen === before.screen) return begin();
        throw new PtylineError(
          'input_late',
          'You have control now. The screen changed while you waited, so nothing was typed.',
        );
      });
      if (text && keys)
        await press().catch((error: unknown) => {
          throw error instanceof PtylineError
            ? new PtylineError(error.code, `The text was typed, and the keys were not. ${error.message}`)
            : error;
        });
      return waitFor === undefined
        ? look(use, session, SETTLE)
        : lookAfter(use, { session, text: [waitFor], since: offset, timeoutMs: left() });
    },
  }),
  tool({
    name: 'request_control',
    description: 'Wait until a person gives you control, or hands it back after taking over. Gives the screen.',
    annotations: ASKS,
    input: { session: write.session, timeoutMs: wait.timeoutMs },
    output: seen,
    async run({ session, timeoutMs }, use) {
      await gainControl(use, session, countdown(timeoutMs));
      return look(use, session);
    },
  }),
];
