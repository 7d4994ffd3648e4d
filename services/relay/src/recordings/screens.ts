import { SCROLLBACK, type Entry } from '@ptyline/recording';
import { Turn } from '@ptyline/system';
import type { Screen, Size } from '@ptyline/terminal';
import { headlessScreen } from '@ptyline/terminal/headless';

/** A screen that shows a keyframe and the entries after it. */
export async function screenAt(keyframe: Size & { data: Uint8Array }, entries: Entry[]): Promise<Screen> {
  const [screen, turn] = [headlessScreen(keyframe, SCROLLBACK), new Turn()];
  screen.restore(keyframe);
  for (const entry of entries) {
    if ('cols' in entry) screen.resize(entry);
    for (const piece of 'data' in entry ? screen.pieces(entry.data) : []) {
      screen.write(piece);
      if (turn.over) await turn.next();
    }
  }
  return screen;
}
