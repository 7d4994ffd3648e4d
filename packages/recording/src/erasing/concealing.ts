import type { Screen } from '@ptyline/terminal';
import type { Eraser } from './eraser.ts';

const TITLE_OR_LINK = /(\x1b\](?:[012]|8;[^;\x07\x1b]*);)([^\x07\x1b]+)/g;

/** Masks a text on a live screen, in its scrollback, and in its titles and links. */
export function concealText(screen: Screen, eraser: Eraser): void {
  screen.rows.conceal((lines) => eraser.lines(lines));
  rewrite(screen, (keyframe) => eraser.masks?.apply(keyframe) ?? keyframe);
}

/** No cell says when it was drawn. So this masks whatever is not also on a screen that was played without the stretch. */
export function concealStretch(screen: Screen, without: Screen): void {
  const innocent = new Set<string>();
  without.rows.conceal((lines) => (lines.forEach((line) => innocent.add(line.trimEnd())), lines));
  screen.rows.conceal((lines) => lines.map((line) => (innocent.has(line.trimEnd()) ? line : line.replace(/\S/g, '*'))));
  const others = Buffer.from(without.keyframe('full')).toString();
  rewrite(screen, (keyframe) =>
    keyframe.replace(TITLE_OR_LINK, (whole, opening: string) => (others.includes(whole) ? whole : opening)),
  );
}

function rewrite(screen: Screen, change: (keyframe: string) => string): void {
  const bytes = Buffer.from(screen.keyframe('full'));
  const [before, after] = [bytes.toString(), change(bytes.toString())];
  if (after !== before) screen.restore({ ...screen.size, data: Buffer.from(after) }, true);
}
