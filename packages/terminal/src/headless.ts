import { Unicode11Addon } from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';
import type { Size } from './filter.ts';
import { EMULATION } from './options.ts';
import { mostHistory } from './reading.ts';
import { Screen } from './screen.ts';
import { Transcript } from './transcript.ts';

export function headlessTerminal({ cols, rows }: Size, scrollback: number): xterm.Terminal {
  const terminal = new xterm.Terminal({ ...EMULATION, cols, rows, scrollback, vtExtensions: { kittyKeyboard: true } });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  return terminal;
}

export function headlessScreen(size: Size, scrollback: number, { packed = false } = {}): Screen {
  return new Screen(headlessTerminal(size, scrollback), { unseen: true, packed });
}

/** One that is only searched keeps little scrollback. */
export function headlessTranscript(size: Size, use: 'search' | 'read'): Transcript {
  return new Transcript(
    headlessTerminal(size, use === 'read' ? mostHistory(size.cols) : Transcript.history(size.cols)),
  );
}
