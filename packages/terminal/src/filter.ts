import { ST } from './scanner.ts';

export interface Size {
  cols: number;
  rows: number;
}

/** Where the parts of a sequence belong. What goes to none of them is dropped. */
export interface Routes {
  draw(sequence: string): void;
  /** It asks the terminal to reply. Only the host answers. */
  query(sequence: string): void;
  /** It writes the clipboard. */
  clipboard(sequence: string): void;
}

/**
 * Private modes that reach a view. Left out are those that make a terminal send reports unasked (2031, 2048) and those
 * that the host's emulator could not follow (VT52, 132 columns, left and right margins).
 */
const PRIVATE_MODES = new Set([
  1, 5, 6, 7, 9, 12, 25, 45, 47, 66, 1000, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, 1047, 1048, 1049, 2004, 2026,
]);
const ANSI_MODES = new Set([4, 20]);

/** CSI sequences, by prefix, intermediates and final character. */
const CSI_DRAWS = new Set([
  ...'@ABCDEFGHJKPX`adefgmrsu',
  ' @',
  ' A',
  ' q',
  '!p',
  '"q',
  "'}",
  "'~",
  '?J',
  '?K',
  '>m',
  '=u',
  '>u',
  '<u',
]);
const CSI_QUERIES = new Set(['c', '>c', 'n', '?n', '>q', '$p', '?$p', '?u']);
/** These loop over their count. Beyond the bound a larger one changes nothing on screen, and only takes longer. */
const CSI_COUNTS: Record<string, (size: Size) => number> = {
  L: ({ rows }) => rows,
  M: ({ rows }) => rows,
  S: ({ rows }) => rows,
  T: ({ rows }) => rows,
  '^': ({ rows }) => rows,
  I: ({ cols }) => cols,
  Z: ({ cols }) => cols,
  b: ({ cols, rows }) => cols * rows,
};

const CSI = /^\x1b\[([<=>?]?)([\d;:]*)([ -/]*[@-~])$/;
const ESC_DRAWS = /^\x1b(?:[78DEHM=>cno|}~]|[()*+\-.][0-~]|#8|%G)$/;
const OSC = /^\x1b\](\d{1,4})(?:;(.*?))?(\x07|\x1b\\)$/s;
const COLOUR = /^[\w #:/.]{1,64}$/;
const LONGEST_TITLE = 1024;

/**
 * The view filter. It lets through only what it knows to be harmless, because there is no end to the sequences that
 * make some terminal reply.
 */
export function route(sequence: string, size: Size, routes: Routes): void {
  if (sequence[1] === '[') routeCsi(sequence, size, routes);
  else if (sequence[1] === ']') routeOsc(sequence, routes);
  else if (/^\x1bP[$+]q/.test(sequence)) routes.query(sequence);
  else if (ESC_DRAWS.test(sequence)) routes.draw(sequence);
}

function routeCsi(sequence: string, size: Size, routes: Routes): void {
  const [, prefix = '', parameters = '', final = ''] = CSI.exec(sequence) ?? [];
  const kind = prefix + final;
  const first = parseInt(parameters, 10) || 0;
  const bound = CSI_COUNTS[kind];
  if (CSI_DRAWS.has(kind)) {
    routes.draw(sequence);
  } else if (CSI_QUERIES.has(kind) || (kind === 't' && first === 18)) {
    routes.query(sequence);
  } else if (bound) {
    routes.draw(`\x1b[${Math.min(first || 1, bound(size))}${final}`);
  } else if (kind === 't' && (first === 22 || first === 23)) {
    routes.draw(sequence);
  } else if (/^\??[hl]$/.test(kind)) {
    const allowed = prefix ? PRIVATE_MODES : ANSI_MODES;
    const modes = parameters
      .split(';')
      .map(Number)
      .filter((mode) => allowed.has(mode));
    if (modes.length > 0) routes.draw(`\x1b[${prefix}${modes.join(';')}${final}`);
  }
}

function routeOsc(sequence: string, routes: Routes): void {
  const [, number, payload = '', end = ST] = OSC.exec(sequence) ?? [];
  const code = Number(number);
  const colour = (slot: string, value: string): void => {
    if (value === '?') routes.query(`\x1b]${slot};?${end}`);
    else if (COLOUR.test(value)) routes.draw(`\x1b]${slot};${value}${end}`);
  };
  switch (code) {
    case 0:
    case 1:
    case 2:
      return routes.draw(
        `\x1b]${code};${payload.length > LONGEST_TITLE ? [...payload].slice(0, LONGEST_TITLE).join('') : payload}${end}`,
      );
    case 4:
      for (const [, index, value = ''] of payload.matchAll(/(?:^|;)(\d+);([^;]*)/g))
        if (Number(index) < 256) colour(`4;${Number(index)}`, value);
      return;
    case 10:
    case 11:
    case 12:
      return payload
        .split(';')
        .slice(0, 13 - code)
        .forEach((value, index) => colour(String(code + index), value));
    case 7:
    case 8:
    case 104:
    case 110:
    case 111:
    case 112:
    case 133:
      return routes.draw(sequence);
    case 9:
      // A notification or a progress report. Other numbered forms run commands in some terminals.
      return /^(?!\d)|^4;/.test(payload) ? routes.draw(sequence) : undefined;
    case 777:
      return payload.startsWith('notify;') ? routes.draw(sequence) : undefined;
    case 52:
      return /^[cpqs0-7]*;[A-Za-z0-9+/=]*$/.test(payload) ? routes.clipboard(sequence) : undefined;
  }
}
