import { SCROLLBACK } from '@ptyline/recording';
import { EMULATION, Screen } from '@ptyline/terminal';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal } from '@xterm/xterm';

/** Pixels. Where the smallest is still too large, the terminal scrolls. */
const FONT = { least: 7, most: 18 };

/** A terminal that takes no input and opens no link, in the largest font at which it fits its frame. */
export function openStage(element: HTMLElement, frame: HTMLElement): Screen {
  const style = getComputedStyle(element);
  const terminal = new Terminal({
    ...EMULATION,
    scrollback: SCROLLBACK,
    disableStdin: true,
    showCursorImmediately: true,
    fontFamily: style.getPropertyValue('--mono'),
    theme: { background: style.getPropertyValue('--surface'), foreground: style.getPropertyValue('--text') },
    linkHandler: { activate: () => undefined },
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  terminal.attachCustomKeyEventHandler(() => false);
  terminal.open(element);

  const fit = (): void => {
    // No common monospace font has larger cells than these, in ems.
    const size = Math.min(frame.offsetWidth / (terminal.cols * 0.62), frame.offsetHeight / (terminal.rows * 1.25));
    terminal.options.fontSize = Math.max(FONT.least, Math.min(FONT.most, Math.floor(size)));
  };
  terminal.onResize(() => requestAnimationFrame(fit));
  new ResizeObserver(fit).observe(frame);
  return new Screen(terminal);
}
