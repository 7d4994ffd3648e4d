/** A session's context, as parts of a prompt. */
import type { TerminalContext } from '@ptyline/protocol';
import { fitted, part, shares, tokensIn, type Part } from './budget.ts';
import { fenced } from './data.ts';

type Command = TerminalContext['commands'][number];

const WEIGHTS = { machine: 50, focus: 8, latest: 4, earlier: 2, screen: 2, fullScreen: 5 };
/** Tokens of a command's own text: where it is in focus, and in the list. */
const COMMAND = { focus: 1000, listed: 150 };
/** Tokens of the label that stands for output with no room at all. */
const OMITTED = 16;

/** In the order in which they are sent. `asked` is the offset of the command that the question is about. */
export function terminalParts(context: TerminalContext, asked: number | undefined, now: number): Part[] {
  const { commands, screen, focus } = context;
  const parts = [part(machineOf(context), WEIGHTS.machine, 1, (text) => fenced('terminal', text))];
  const main = commands.filter((command) => command.offset === focus || command === commands.at(-1));
  const earlier = commands.filter((command) => !main.includes(command));
  if (earlier.length > 0) parts.push(listed(earlier, context, now));
  for (const command of main) {
    const names = [
      command.offset === asked && 'the command that the question is about',
      command.offset === focus && focus !== asked && 'the last command that failed',
      command === commands.at(-1) && 'the latest command',
    ];
    const weight = command.offset === focus ? WEIGHTS.focus : WEIGHTS.latest;
    parts.push(whole(command, names.filter(Boolean).join(', and '), weight, context, now));
  }
  if (screen?.text) {
    // Commands' output is on the screen too, so it matters most where no command accounts for it.
    const alone = screen.fullScreen || commands.length === 0 || commands.at(-1)?.endedAt === null;
    const source = `screen now, ${screen.cols}x${screen.rows}${screen.fullScreen ? ', a full-screen program' : ''}`;
    const weight = alone ? WEIGHTS.fullScreen : WEIGHTS.screen;
    parts.push(part(screen.text, weight, screen.fullScreen ? 0.5 : 0, (text) => fenced(source, text)));
  }
  return parts;
}

function machineOf({ host, os, shell, directory, alive }: TerminalContext): string {
  return [
    `Host: ${host}`,
    `OS: ${os}`,
    `Shell: ${shell ?? 'unknown, and it reports no commands'}`,
    `Directory: ${directory ?? 'unknown'}`,
    ...(alive ? [] : ['Its program has ended.']),
  ].join('\n');
}

function whole(command: Command, source: string, weight: number, context: TerminalContext, now: number): Part {
  const within = (room: number): Part => {
    const heading = headingOf(command, Math.min(COMMAND.focus, room / 3), context, now);
    return part(outputOf(command), weight, 0, (text) => fenced(source, `${heading}\n${text}`));
  };
  const { wants } = within(Infinity);
  return { wants, weight, within: (tokens) => within(tokens < wants ? tokens : Infinity).within(tokens) };
}

/** The commands themselves come before any of their output, and the newer before the older. */
function listed(commands: Command[], context: TerminalContext, now: number): Part {
  const frame = (text: string): string => fenced('earlier commands, oldest first', text);
  const around = tokensIn(frame('[10 older commands left out]')) + 8;
  const all = commands.map((command, index) => {
    const [heading, output] = [headingOf(command, COMMAND.listed, context, now), outputOf(command)];
    const least = Math.min(OMITTED, tokensIn(output));
    const cost = tokensIn(heading) + 2 + least;
    return { heading, output, least, cost, wants: tokensIn(output) - least, weight: index + 1 };
  });
  const costOf = (some: typeof all): number => some.reduce((sum, { cost }) => sum + cost, around);
  return {
    wants: all.reduce((sum, { wants }) => sum + wants, costOf(all)),
    weight: WEIGHTS.earlier,
    within(tokens) {
      const kept = all.filter((_, index) => costOf(all.slice(index)) <= tokens);
      if (kept.length === 0) return '';
      const rooms = shares(kept, tokens - costOf(kept));
      const texts = kept.map(
        ({ heading, output, least }, at) => `${heading}\n${fitted(output, least + (rooms[at] ?? 0), 0)}`,
      );
      const left = all.length - kept.length;
      return frame([...(left > 0 ? [`[${left} older commands left out]`] : []), ...texts].join('\n'));
    },
  };
}

function headingOf(command: Command, tokens: number, { directory }: TerminalContext, now: number): string {
  const { exitCode, endedAt, startedAt, actor, cwd } = command;
  const facts = [
    endedAt === null ? 'still running' : `exit code ${exitCode ?? 'unknown'}`,
    `started ${ago(now - Date.parse(startedAt))}`,
    `by ${actor.name}`,
    ...(cwd === directory ? [] : [`in ${fitted(cwd, 60, 0.5)}`]),
  ];
  return `$ ${fitted(command.command, tokens, 0.7)}\n[${facts.join(', ')}]`;
}

function outputOf({ output, truncated }: Command): string {
  return truncated ? `[… earlier output left out]\n${output}` : output || '[no output]';
}

function ago(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 120) return `${seconds}s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)}m ago` : `${Math.round(seconds / 3600)}h ago`;
}
