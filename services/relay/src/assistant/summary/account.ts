/** What a model is told of a recording. All of it is read through the dispatcher, as the person who asked. */
import type { RecordingSummary, TimelineItem } from '@ptyline/protocol';
import { describeClock, describeGap } from '@ptyline/recording';
import type { Masks } from '@ptyline/recording/masking';
import { fitted, shares, tokensIn } from '../context/budget.ts';
import { cleaned, DATA_RULE, fenced } from '../context/data.ts';
import type { Caller } from '../context/prompt.ts';
import { byInterest, type Command } from './choosing.ts';

export interface Source {
  call: Caller;
  masks: Masks;
  summary: RecordingSummary;
  items: TimelineItem[];
}

export interface Account {
  system: string;
  text: string;
  /** By the number that the model was given. */
  commands: Map<number, Command>;
  caveats: string[];
}

const ROLE = `You summarise recorded terminal sessions for a colleague who was not there. ${DATA_RULE}`;
const FORM =
  'Write 3 to 10 statements of what happened, in order: who did what, what failed, and how it ended. State only what the record shows, and do not guess at gaps. Put each on a line of its own that starts with "- ", and write nothing else.';
const CITING =
  'End each with the numbers of the commands that show it, like this:\n- NAME did this, and it failed with that. [2][3]';
/** The most of the room that the commands themselves take, and that the other events do. The rest is for output. */
const SHARE = { commands: 0.55, events: 0.12 };
/** Tokens of one command or step, and the fewest and the most of one command's output. */
const TOKENS = { command: 120, least: 50, most: 700 };
/** Commands whose output is read, and the bytes of each. That is far more than is sent, so no cut secret is. */
const TAILS = { commands: 80, bytes: 16_384 };
const EVENTS = /^(approval\.|lease\.take|session\.(exit|lost))/;

export async function accountOf(source: Source, budget: number): Promise<Account> {
  const { summary, items, masks } = source;
  const all = items.filter((item): item is Command => item.kind === 'command' && !item.withheld);
  const system = [ROLE, FORM, ...(all.length > 0 ? [CITING] : [])].join(' ');
  const opening = cleaned(masks, openingOf(summary));
  const room = budget - tokensIn(system + opening) - 200;
  const start = Date.parse(summary.startedAt);
  const clock = ({ at }: TimelineItem): string => describeClock(Math.max(0, Date.parse(at) - start));
  const line = (text: string): string => fitted(cleaned(masks, text), TOKENS.command, 0.7).replaceAll('\n', '\n  > ');

  const lines = new Map<TimelineItem, string>();
  let left = room;
  /** Takes items in the order given, until their share is used up. */
  const take = <Item extends TimelineItem>(some: Item[], share: number, tell: (item: Item) => string): Item[] => {
    const floor = left - room * share;
    for (const item of some) {
      const text = tell(item);
      if (left - tokensIn(text) - 1 < floor) break;
      left -= tokensIn(text) + 1;
      lines.set(item, text);
    }
    return some.filter((item) => lines.has(item));
  };
  const others = [...items.filter(({ kind }) => kind === 'gap'), ...items.filter(isNotable)];
  const told = take(others, all.length > 0 ? SHARE.events : 0.4, (item) => `${clock(item)} ${line(eventOf(item))}`);
  const numbers = new Map(all.map((command, index) => [command, index + 1]));
  const chosen = take(byInterest(all), SHARE.commands, (command) => {
    const { actor, cwd, endedAt, exitCode } = command;
    const outcome = endedAt === null ? 'not finished' : `exit ${exitCode ?? 'unknown'}`;
    return `[${numbers.get(command)}] ${clock(command)} ${line(`${actor.name} in ${cwd}`)}, ${outcome}: ${line(command.command)}`;
  });

  const tails = await tailsOf(source, chosen, left);
  const record = items.flatMap((item) => [lines.get(item), tails.texts.get(item)].filter(Boolean)).join('\n');
  const output = all.length === 0 ? await wholeOutput(source, left) : null;
  const caveats = [
    chosen.length < all.length &&
      `${all.length - chosen.length} of ${all.length} commands did not fit and were left out. Failures and both ends went first.`,
    tails.missing > 0 && `The output of ${tails.missing} of the commands that were sent was left out.`,
    tails.cut > 0 && `Long output was cut to its end, for ${tails.cut} ${tails.cut === 1 ? 'command' : 'commands'}.`,
    told.length < others.length && `${others.length - told.length} other events were left out.`,
    output && 'The recording has no commands, so this is from its output alone, and nothing is linked.',
    output?.cut && 'The middle of the output was left out.',
    ...new Set(
      items.flatMap((item) => (item.kind === 'gap' ? `There is a gap in the recording (${describeGap(item)}).` : [])),
    ),
    summary.state !== 'ended' && 'The recording had not ended.',
  ].filter((caveat) => typeof caveat === 'string');
  const text = [
    fenced('recording', `${opening}\n\n${record}`.trimEnd()),
    ...(output ? [fenced('output', output.text)] : []),
    ...(caveats.length > 0 ? [`[${caveats.join(' ')}]`] : []),
    'Summarise this session.',
  ].join('\n\n');
  return { system, text, caveats, commands: new Map(chosen.map((command) => [numbers.get(command) ?? 0, command])) };
}

function openingOf({ name, host, startedAt, actors }: RecordingSummary): string {
  const people = actors.slice(0, 20).map((actor) => `${actor.name} (${actor.kind})`);
  return `Session ${name}${host ? ` on ${host}` : ''}, from ${startedAt}. Present: ${people.join(', ') || 'unknown'}.`;
}

function isNotable(item: TimelineItem): boolean {
  return item.kind === 'step' ? item.step.text !== '' : item.kind === 'event' && EVENTS.test(item.action);
}

/** An event's details stay out: a request for approval has its command even in a pause. */
function eventOf(item: TimelineItem): string {
  if (item.kind === 'gap') return `gap: ${describeGap(item)}`;
  if (item.kind === 'step') return `${item.actor.name} reported the ${item.step.phase} of: ${item.step.text}`;
  return `${item.kind === 'event' ? item.action : item.kind} by ${item.actor.name}`;
}

/** Each line of output is marked, so that none can pass for a command. */
async function tailsOf(
  { call, masks, summary }: Source,
  commands: Command[],
  tokens: number,
): Promise<{ texts: Map<TimelineItem, string>; missing: number; cut: number }> {
  const printing = commands.filter(({ offset, endOffset }) => endOffset !== offset);
  const read = [];
  for (const command of printing.slice(0, Math.max(0, Math.min(TAILS.commands, tokens / TOKENS.least)))) {
    const { offset, endOffset, exitCode } = command;
    const since = Math.max(offset, (endOffset ?? 0) - TAILS.bytes);
    const span = { since, until: endOffset ?? undefined, maxChars: 2 * TAILS.bytes };
    const whole = legible(masks, (await call('recording.text', { recording: summary.id, ...span })).text);
    const text = whole && whole.replace(/^/gm, '  | ');
    read.push({ command, text, since, wants: Math.min(TOKENS.most, tokensIn(text) + 1), weight: exitCode ? 3 : 1 });
  }
  const rooms = shares(read, tokens);
  const texts = new Map<TimelineItem, string>();
  let cut = 0;
  for (const [index, { command, text, since }] of read.entries()) {
    const kept = fitted(text, (rooms[index] ?? 0) - 1, 0);
    if (kept !== text || since > command.offset) cut++;
    texts.set(command, kept.replace(/^(?! {2}\| )(?=.)/gm, '  | '));
  }
  return { texts, missing: printing.length - read.length, cut };
}

/** More is read than can fit, so the relay's own cut falls within the one that is made after masking. */
async function wholeOutput({ call, masks, summary }: Source, tokens: number): Promise<{ text: string; cut: boolean }> {
  const read = await call('recording.text', { recording: summary.id, maxChars: Math.max(0, 8 * tokens) + TAILS.bytes });
  const whole = legible(masks, read.text);
  const text = fitted(whole, tokens, 0.4);
  return { text, cut: read.truncated || text !== whole };
}

/** Without the lines that are binary. */
function legible(masks: Masks, text: string): string {
  const lines = cleaned(masks, text).trimEnd().split('\n');
  const binary = lines.map((line) => line.split('\ufffd').length - 1 > Math.max(2, line.length / 8));
  return lines.flatMap((line, at) => (binary[at] ? (binary[at - 1] ? [] : '[binary output]') : line)).join('\n');
}
