import { describeExit } from '@ptyline/client';
import { METHODS, type Input, type Output } from '@ptyline/protocol';
import { z } from 'zod';
import { highlighted, styled } from '../spans.ts';
import { hint, plainTool, READS, tool, type Use } from '../tool.ts';

const view = METHODS['session.view'].input.shape;
const wait = METHODS['session.wait'].input.shape;
/** Milliseconds of quiet after which a program has most likely finished drawing. */
export const SETTLE = 300;

export const seen = z.object({
  screen: z.string(),
  cursor: z.array(z.int()),
  offset: z.int(),
  highlighted: z.array(z.string()).optional(),
  ended: z.string().optional(),
  takenOverBy: z.string().optional(),
  hint,
});
export type Seen = z.input<typeof seen>;
export const awaited = seen.extend({ met: z.boolean().optional() });

function describe(screen: Output<'session.view'>): Seen {
  const { lines, lineRows, spans, cursor, offset, takenOverBy } = screen;
  const standing = highlighted(spans ?? [], lineRows);
  return {
    screen: lines.join('\n').trimEnd(),
    cursor: [cursor.row, cursor.col],
    offset,
    highlighted: standing.length > 0 ? standing : undefined,
    ended: describeExit(screen) ?? undefined,
    takenOverBy: takenOverBy ?? undefined,
    hint: takenOverBy
      ? `${takenOverBy} took over this terminal. Leave it alone, or wait with request_control.`
      : undefined,
  };
}

export async function look({ call }: Use, session: string, settleMs = 0): Promise<Seen> {
  return describe(await call('session.view', { session, settleMs, color: true }));
}

export async function lookAfter(use: Use, input: Input<'session.wait'>): Promise<z.input<typeof awaited>> {
  const { met, reason } = await use.call('session.wait', input);
  const screen = await look(use, input.session);
  const why = reason === 'timeout' ? 'The time ran out. Use wait_for to wait longer.' : 'The program ended first.';
  return { ...screen, met, hint: screen.hint ?? (met ? undefined : why) };
}

export const screenTools = [
  tool({
    name: 'view_screen',
    description:
      'Read the screen as a person sees it. highlighted names the chosen row of a menu. cursor is [row, column], from 0.',
    annotations: READS,
    input: {
      session: view.session,
      color: view.color.describe('List every coloured or styled stretch'),
      scrollback: view.scrollback.unwrap().optional().describe('Rows from above the screen to add'),
      grep: view.grep.describe('Keep the lines that match this regex'),
    },
    output: seen.extend({ styled: z.array(z.string()).optional() }),
    async run(input, { call }) {
      const screen = await call('session.view', { ...input, color: true, settleMs: SETTLE });
      return { ...describe(screen), styled: input.color ? styled(screen.spans ?? [], screen.lineRows) : undefined };
    },
  }),
  // Some clients drop the image of a result that also has structured content.
  plainTool({
    name: 'screenshot',
    description: 'See the screen as a PNG image, where layout or colour matters. view_screen costs less.',
    annotations: READS,
    input: { session: view.session },
    async run({ session }, { call }) {
      const screen = await call('session.view', { session, color: true, settleMs: SETTLE });
      const { picture } = await import('@ptyline/picture');
      const data = Buffer.from(await picture(screen)).toString('base64');
      return { content: [{ type: 'image', mimeType: 'image/png', data }] };
    },
  }),
  tool({
    name: 'wait_for',
    description:
      "Wait until text shows, text is gone, the shell's prompt is back or the program exits; with none of these, until output is quiet. Gives the screen, and met: false on a time-out.",
    annotations: READS,
    input: {
      session: wait.session,
      text: wait.text.unwrap().element.optional().describe('A regex'),
      gone: wait.gone.describe('A regex'),
      prompt: wait.prompt,
      exit: wait.exit,
      since: wait.since.describe('An earlier offset: match only later output'),
      timeoutMs: wait.timeoutMs,
    },
    output: awaited,
    run: ({ text, ...input }, use) => lookAfter(use, { ...input, text: text === undefined ? [] : [text] }),
  }),
];
