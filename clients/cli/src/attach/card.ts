import { describeTerms } from '@ptyline/client';
import type { Output } from '@ptyline/protocol';
import { qrLines } from '../qr.ts';
import { fold, pack } from './layout.ts';

export type Made = Output<'invite.create'>;

/** As in "read-only, no history, for 8h or until you leave". */
export function describeMade({ attended, createdAt, expiresAt, ...terms }: Made): string {
  const seconds = Math.round((Date.parse(expiresAt) - Date.parse(createdAt)) / 1000);
  const [size, unit] = (
    [
      [86_400, 'd'],
      [3600, 'h'],
      [60, 'm'],
    ] as const
  ).find(([each]) => seconds >= each) ?? [1, 's'];
  return `${describeTerms(terms)}, for ${Number((seconds / size).toFixed(1))}${unit}${attended ? ' or until you leave' : ''}`;
}

/** A link, to show over a session until the person types. */
export function cardOf(made: Made, hint: string, cols: number): { lines: string[]; picture: string[] } {
  const say = (text: string): string[] => pack(text.split(' '), ' ', cols);
  return {
    lines: [
      ...fold(made.link, Math.max(1, cols - 2)),
      ...say(`Link: ${describeMade(made)}. ${hint}`),
      ...(made.warning ? say(made.warning) : []),
    ],
    // Half of the margin above and below is enough for a camera, and lets it fit in 24 rows.
    picture: qrLines(made.link, false).slice(1, -1),
  };
}
