import { renderUnicodeCompact } from 'uqr';
import type { Invocation } from './invocation.ts';

/** In modules, as the standard asks. */
const QUIET_ZONE = 4;
/** White on black, from the colour cube, which themes leave alone. The blocks are the light modules. */
export const PEN = '\x1b[38;5;231;48;5;16m';

/** Two modules to a row. Without colour it is right on a dark background, and inverted on a light one. */
export function qrLines(text: string, colour = true): string[] {
  const lines = renderUnicodeCompact(text, { border: QUIET_ZONE }).split('\n');
  return colour ? lines.map((line) => `${PEN}${line}\x1b[0m`) : lines;
}

/** Draws it beside the result, for a person. A pipe, --json, or a terminal that would wrap it gets nothing. */
export function showQr({ env, options }: Invocation, text: string): void {
  const { isTTY, columns } = process.stderr;
  if (!isTTY || options.json) return;
  const width = qrLines(text, false)[0]?.length ?? 0;
  if (width <= columns) process.stderr.write(`${qrLines(text, !env.NO_COLOR).join('\n')}\n`);
}
