/** The menu's rows, fitted to a terminal. The overlay cuts a row that is too wide, and drops rows that are too many. */
import { describeWish } from '@ptyline/client';
import { labelOf, type Approval } from '@ptyline/protocol';
import type { Size } from '@ptyline/terminal';
import { exactly, linesOfContent } from '../exactly.ts';
import type { Waiter } from './queue.ts';

/** The overlay puts a space on each side of a row. */
const MARGIN = 2;
const LABEL = 4;

/** Joins pieces into as few rows as hold them. */
export function pack(pieces: string[], separator: string, cols: number): string[] {
  const rows: string[] = [];
  for (const piece of pieces) {
    const last = rows.at(-1);
    if (last !== undefined && (last + separator + piece).length <= cols - MARGIN)
      rows[rows.length - 1] = last + separator + piece;
    else rows.push(piece);
  }
  return rows;
}

/** `whole` is true if the chosen one is shown in full within `room`. Only then may it be approved. */
export function listWaiting(
  waiting: Waiter[],
  chosen: Waiter | undefined,
  room: Size,
): { rows: string[]; whole: boolean } {
  const title = (waiter: Waiter): string =>
    waiter.approval
      ? `${waiter.approval.agent} asks to ${describeWish(waiter.approval)}`
      : `${nameOf(waiter.asker)} ${waiter.admission ? 'waits to be admitted' : 'asks for control'}`;
  const say = (...pieces: string[]): string[] => pack(pieces, ' ', room.cols);
  const passed = (waiter: Waiter): string[] => say(`${title(waiter)}:`, 'Tab to choose');
  if (!chosen) return { rows: waiting.flatMap(passed), whole: false };

  const full = chosen.approval
    ? [...say(`${title(chosen)}:`, 'y accept  n decline', ' a always allow'), ...spell(chosen.approval, room.cols)]
    : say(`${title(chosen)}:`, 'y accept  n decline');
  const more = waiting.length > 1 ? [`${waiting.length - 1} more waiting: Tab to choose`] : [];
  const whole = !chosen.approval || full.length + more.length <= room.rows;
  const own = whole
    ? full
    : [
        ...say(`${title(chosen)}:`, 'n decline'),
        ...say('It is too long to show here.', 'Read and answer it with:', 'ptyline approvals'),
      ];
  const all = waiting.flatMap((waiter) => (waiter === chosen ? own : passed(waiter)));
  return { rows: all.length <= room.rows ? all : [...own, ...more], whole };
}

export function nameOf({ name, kind }: { name: string; kind: string }): string {
  return kind === 'agent' ? `${name} (agent)` : labelOf({ name, kind });
}

/** Every row of the agent's text starts with a label or an indent, so none of it can pass for a row of the menu. */
function spell({ command, host, cwd, env, files, content }: Approval, cols: number): string[] {
  const fields = [
    ...command.split('\n').map((line, index) => [index > 0 ? '>' : files ? 'to' : '$', line] as const),
    ...linesOfContent(content).map((line) => ['+', line] as const),
    ['on', host] as const,
    ['in', cwd] as const,
    ...Object.entries(env).map(([name, value]) => ['env', `${name}=${value}`] as const),
  ];
  const { show, note } = exactly(fields.map(([, text]) => text));
  const rows = fields.flatMap(([label, text]) =>
    fold(show(text), cols - MARGIN - LABEL).map((row, index) => (index === 0 ? label : '').padEnd(LABEL) + row),
  );
  return [...rows, ...note.flatMap((line) => pack(line.split(' '), ' ', cols))];
}

/** Terminals disagree on widths beyond ASCII, so each such character is given two cells. */
export function fold(text: string, cells: number): string[] {
  const rows = [''];
  let used = 0;
  for (const character of text) {
    const width = character > '~' ? 2 : 1;
    if (used + width > cells) {
      rows.push('');
      used = 0;
    }
    rows[rows.length - 1] += character;
    used += width;
  }
  return rows;
}
