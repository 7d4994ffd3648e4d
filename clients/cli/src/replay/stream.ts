import { describeGap, SCROLLBACK, type Stage } from '@ptyline/recording';
import { inert } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';
import { passive } from './passive.ts';
import type { Replay } from './replay.ts';

/** Plays into a pipe or a file. A terminal may be at its other end, so it gets only what the view filter passes. */
export async function stream({ from, playerOn }: Replay): Promise<void> {
  const screen = headlessScreen({ cols: 80, rows: 24 }, SCROLLBACK);
  let seeking = true;
  let escaped = false;
  const send = (text: string): void => {
    if (seeking || !text) return;
    escaped ||= text.includes('\x1b');
    process.stdout.write(passive(text));
  };
  let lastGap = '';
  const stage: Stage = {
    restore: (keyframe, dropScrollback) => screen.restore(keyframe, dropScrollback),
    pieces: (bytes) => screen.pieces(bytes),
    resize: (size) => screen.resize(size),
    write: (bytes) => ((lastGap = ''), send(screen.write(bytes))),
    gap(gap) {
      if (lastGap !== describeGap(gap)) send(`\r\n[${inert((lastGap = describeGap(gap)))}]\r\n`);
    },
  };
  await new Promise<void>((resolve, reject) => {
    const player = playerOn(stage, () => {
      if (player.error) reject(player.error);
      else if (!seeking && !player.playing) resolve();
    });
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => player.pause());
    void player.seek(from).then(() => {
      seeking = false;
      if (screen.lines.some(Boolean)) send(screen.repaint());
      player.play();
    });
  }).finally(() => {
    if (escaped) send(screen.leave());
    seeking = true;
  });
}
