import { WebLinksAddon } from '@xterm/addon-web-links';
import type { Terminal } from '@xterm/xterm';

/** Makes web addresses and OSC 8 links open in a new tab. `point` gets the real target, which a link's text may hide. */
export function enableLinks(terminal: Terminal, point: (target: string | null) => void): void {
  const activate = (event: MouseEvent, text: string): void => {
    const target = webAddress(text);
    if (target && event.button === 0 && !terminal.hasSelection()) open(target, '_blank', 'noopener,noreferrer');
  };
  const pointer = { hover: (_: MouseEvent, text: string) => point(webAddress(text)), leave: () => point(null) };
  terminal.options.linkHandler = { activate, ...pointer };
  terminal.loadAddon(new WebLinksAddon(activate, pointer));
}

function webAddress(text: string): string | null {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url && /^https?:$/.test(url.protocol) ? url.href : null;
}
