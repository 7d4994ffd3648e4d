import { emitKeypressEvents, type Key } from 'node:readline';
import type { Client } from '@ptyline/client';
import type { Output } from '@ptyline/protocol';
import { Remote, SCROLLBACK, type Player, type Stage } from '@ptyline/recording';
import type { Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { Canvas, lastScreen } from '../attach/canvas.ts';
import { takeTerminal, terminalSize, write } from '../attach/terminal.ts';
import { passive } from './passive.ts';
import type { Replay } from './replay.ts';
import { newsOf, statusOf } from './status.ts';

/** Milliseconds for which news shows, and the bar where it covers a row of the recording. */
const NOTICE = 3000;
const KEY_NAMES: Record<string, string> = { left: 'ArrowLeft', right: 'ArrowRight', home: 'Home', end: 'End' };
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Plays on a terminal of any size. It paints from an emulator on the alternate screen, so that a seek leaves nothing in
 * the scrollback. It ends with the recording, unless the person has pressed a key and so is looking around.
 */
export async function watch({ invocation, client, recording, from, playerOn }: Replay): Promise<void> {
  const { stdin, stdout } = process;
  const screen = headlessScreen({ cols: 80, rows: 24 }, SCROLLBACK);
  const size = (): Size => terminalSize() ?? screen.size;
  let notice: string | null = null;
  let noticeTimer: NodeJS.Timeout | undefined;
  let state: 'starting' | 'playing' | 'steered' | 'closed' = 'starting';
  const gaps = new Set<string>();

  const canvas = new Canvas(
    screen,
    (text) => (state === 'closed' ? undefined : write(passive(text))),
    size,
    ({ cols, rows }, cursorRow) => {
      const { gap } = player.playhead;
      const spare = rows > screen.size.rows;
      if (!spare && player.playing && notice === null && !gap) return new Map();
      const bar = statusOf(player, recording, gap ? newsOf(gap) : (notice ?? ''), stdin.isTTY, cols);
      return new Map([[cursorRow === rows - 1 && !spare ? 0 : rows - 1, bar]]);
    },
  );
  const notify = (news: string): void => {
    notice = news;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => ((notice = null), canvas.schedule()), NOTICE);
  };
  const stage: Stage = {
    restore: (keyframe, dropScrollback) => screen.restore(keyframe, dropScrollback),
    pieces: (bytes) => screen.pieces(bytes),
    resize: (to) => screen.resize(to),
    write: (bytes) => screen.write(bytes),
    gap(gap) {
      if (state === 'playing') gaps.add(newsOf(gap));
      if (player.playing) notify(newsOf(gap));
    },
  };
  let finish = (): void => undefined;
  const player: Player = playerOn(stage, () => {
    if (state !== 'starting') canvas.schedule();
    if (state === 'playing' && !player.playing) finish();
  });
  const remote = new Remote(player);
  remote.commands = await commandsOf(client, recording.id);
  await player.seek(from);
  mustNotHaveFailed(player);

  const restore = takeTerminal(() => canvas.close() + (player.ended ? lastScreen(screen, size().cols) : ''));
  await new Promise<void>((resolve) => {
    finish = resolve;
    for (const signal of SIGNALS) process.once(signal, finish);
    stdout.on('resize', () => canvas.invalidate());
    if (stdin.isTTY) {
      emitKeypressEvents(stdin);
      stdin.on('error', finish).on('keypress', (_text, { name = '', sequence = '', shift }: Key) => {
        if (['q', '\x03', '\x04', '\x1b'].includes(sequence)) return finish();
        const before = state;
        state = 'steered';
        if (!remote.press(KEY_NAMES[name] ?? sequence, shift)) state = before;
        notify('');
        canvas.schedule();
      });
    }
    const { cols, rows } = screen.size;
    notify(cols > size().cols || rows > size().rows ? `[cropped from ${cols}x${rows}]` : '');
    player.play();
    state = 'playing';
    void write(passive(canvas.open()));
  });
  state = 'closed';
  restore();
  mustNotHaveFailed(player);
  if (gaps.size > 0) invocation.note(...gaps);
}

function mustNotHaveFailed({ error }: Player): void {
  if (error) throw error;
}

async function commandsOf(client: Client, recording: string): Promise<Remote['commands']> {
  const commands: Remote['commands'] = [];
  for (let page: string | null | undefined; page !== null;) {
    const { items, next }: Output<'recording.timeline'> = await client.call('recording.timeline', {
      recording,
      page,
      limit: 2000,
    });
    for (const item of items)
      if (item.kind === 'command' && !item.withheld) commands.push({ cursor: item.cursor, time: Date.parse(item.at) });
    page = next;
  }
  return commands;
}
