import { unmarked, type Actor, type RecordingSummary, type TimelineItem } from '@ptyline/protocol';
import { describeCredit, describeDuration, describeEvent, describeGap } from '@ptyline/recording';
import { notesSection } from '../../notes/export.ts';
import { summarise } from '../summary.ts';
import { textBetween } from '../text.ts';
import { Timeline } from '../timeline.ts';
import { block, code, prose } from './markdown-syntax.ts';
import type { Source } from './source.ts';

type Item<Kind> = TimelineItem & { kind: Kind };

/** What is quoted of a failed command's output: the last lines of the last bytes. */
const QUOTED = { bytes: 16 * 1024, lines: 12, columns: 400 };
/** A longer command is a block. */
const INLINE = 120;
const INDENT = '  ';
const STEPS = { command: 'running', edit: 'editing', tool: 'using' };

export async function* markdownOf(source: Source): AsyncGenerator<string> {
  const { relay, principal, session } = source;
  yield summaryOf(await summarise(relay, principal, session));
  let day = '';
  for await (const item of runsOfTyping(new Timeline(relay.db, principal, session).items())) {
    if (!item.at.startsWith(day) || !day) yield `\n### ${(day = item.at.slice(0, 10))}\n\n`;
    yield bulletOf(item, '');
    if (item.kind !== 'command') continue;
    if (item.exitCode && !item.withheld) yield await quote(source, item);
    if (item.inside === 0) continue;
    for await (const inner of runsOfTyping(new Timeline(relay.db, principal, session).items(item.cursor)))
      if (inner.kind !== 'typing' || inner.actor.id !== item.actor.id) yield bulletOf(inner, INDENT);
  }
  yield await notesSection(source);
}

function summaryOf(summary: RecordingSummary): string {
  const { name, id, host, workspace, startedAt, endedAt, state, exitCode, signal, actors, approvals, gaps } = summary;
  const ran = ({ commands, failures }: { commands: number; failures: number }): string =>
    `${commands} ${commands === 1 ? 'command' : 'commands'}${failures > 0 ? `, ${failures} failed` : ''}`;
  const ending = signal ? `killed by ${prose(signal)}` : exitCode === null ? 'not known' : `exit ${exitCode}`;
  const facts = {
    Where: `${host === null ? 'imported' : code(host)}, in workspace ${code(workspace)}`,
    When: `${dateOf(startedAt)} to ${dateOf(endedAt)} UTC (${between(startedAt, endedAt)})`,
    Who: actors.map((actor) => `${nameOf(actor)}${actor.commands > 0 ? `: ${ran(actor)}` : ''}`).join('; '),
    Ran: host === null ? '' : ran(summary),
    Approvals:
      approvals.approved + approvals.denied > 0 ? `${approvals.approved} given, ${approvals.denied} denied` : '',
    Gaps: gaps > 0 ? String(gaps) : '',
    Ending: state === 'ended' || exitCode !== null || signal ? ending : 'it had not ended',
    Recording: code(id),
  };
  const list = Object.entries(facts).map(([label, fact]) => (fact ? `- **${label}:** ${fact}\n` : ''));
  return `# Session ${code(name)}\n\n${list.join('')}\n## Timeline\n\nTimes are UTC.\n`;
}

/** One person's stretches of typing, with nothing else between them, are one. */
async function* runsOfTyping(items: AsyncIterable<TimelineItem>): AsyncGenerator<TimelineItem> {
  let run: Item<'typing'> | undefined;
  for await (const item of items) {
    if (run && item.kind === 'typing' && item.actor.id === run.actor.id) {
      run.until = item.until;
      continue;
    }
    if (run) yield run;
    run = item.kind === 'typing' ? item : undefined;
    if (!run) yield item;
  }
  if (run) yield run;
}

function bulletOf(item: TimelineItem, indent: string): string {
  const [before, subject, after = ''] = wordsFor(item);
  const start = `${indent}- **${item.at.slice(11, 19)}** ${before}`;
  if (subject === null) return `${start}${after}\n`;
  if (subject.length <= INLINE && !subject.includes('\n')) return `${start} ${code(subject)}${after}\n`;
  return `${start} this${after}\n${block(subject, indent + INDENT)}`;
}

/** Markdown, the text that the item is about, and more Markdown. */
function wordsFor(item: TimelineItem): [before: string, subject: string | null, after?: string] {
  switch (item.kind) {
    case 'command':
      if (item.host === null) return ['Marker', item.command];
      if (item.withheld) return [`${nameOf(item.actor)} ran a command that was not recorded: ${outcomeOf(item)}`, null];
      return [
        `${nameOf(item.actor)} ran`,
        item.command,
        `${item.cwd && ` in ${code(item.cwd)}`}${item.suggestedBy ? `, ${prose(describeCredit(item))}` : ''}: ${outcomeOf(item)}`,
      ];
    case 'event': {
      const { text, command } = describeEvent(item);
      return [prose(text) + (command === null ? '' : ':'), command];
    }
    case 'gap':
      return [`**${prose(describeGap(item).trim())}** (${between(item.at, item.until)}, ${item.bytes} bytes)`, null];
    case 'typing': {
      const lasted = dateOf(item.until) !== dateOf(item.at);
      return [`${nameOf(item.actor)} typed${lasted ? `, until ${item.until.slice(11, 19)}` : ''}`, null];
    }
    case 'step': {
      const { kind, phase, text, exitCode, failed } = item.step;
      const outcome = exitCode === undefined ? (failed ? ': **failed**' : '') : `: ${exitOf(exitCode)}`;
      const verb = `${phase === 'start' ? 'started' : 'finished'} ${STEPS[kind]}`;
      return [
        `${nameOf(item.actor)} reported that it ${verb}${text ? '' : ' something that was not recorded'}`,
        text || null,
        outcome,
      ];
    }
  }
}

function outcomeOf({ exitCode, startedAt, endedAt }: Item<'command'>): string {
  if (endedAt === null) return 'not finished';
  return `${exitCode === null ? 'exit code unknown' : exitOf(exitCode)}, ${between(startedAt, endedAt)}`;
}

async function quote({ reading }: Source, { offset, endOffset }: Item<'command'>): Promise<string> {
  const until = endOffset ?? offset;
  const since = Math.max(offset, until - QUOTED.bytes);
  const all = (await textBetween(reading, since, until, Infinity)).text.trimEnd().split('\n');
  const lines = all
    .slice(-QUOTED.lines)
    .map((line) => (line.length > QUOTED.columns ? `${line.slice(0, QUOTED.columns)}…` : line));
  const cut = since > offset || all.length > lines.length;
  return lines.some(Boolean) ? block([...(cut ? ['…'] : []), ...lines].join('\n'), INDENT) : '';
}

function exitOf(exitCode: number): string {
  return exitCode === 0 ? 'exit 0' : `**exit ${exitCode}**`;
}

function nameOf({ name, kind }: Actor): string {
  return prose(unmarked(name)) + (kind === 'user' ? '' : ` (${kind})`);
}

function dateOf(time: string): string {
  return `${time.slice(0, 10)} ${time.slice(11, 19)}`;
}

function between(from: string, to: string): string {
  return describeDuration(Date.parse(to) - Date.parse(from));
}
