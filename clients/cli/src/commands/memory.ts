import { text as readText } from 'node:stream/consumers';
import type { Client } from '@ptyline/client';
import { MEMORY, PtylineError, type Fact, type Memory } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { workspaceOf } from './notes.ts';

const IF_VERSION = ['--if-version <N>', 'refuse if it has changed since this version'] as const;

export function addMemoryCommands(program: Command, invocation: Invocation): void {
  const memory = examples(
    program
      .command('memory')
      .argument('[WORKSPACE]')
      .description("show or change what a workspace's assistant is always told"),
    'ptyline memory ops',
    "ptyline memory add --workspace ops 'Production is db1; db2 is its replica'",
    "ptyline memory instructions --workspace ops 'We deploy with make, never by hand.'",
  ).option('--workspace <W>', 'by default that of the session, or else your private one');
  const named = (): string | undefined => memory.opts<{ workspace?: string }>().workspace;

  function withMemory(work: (client: Client, now: Memory) => Promise<void> | void, given = named()): Promise<void> {
    return using(connectRelay(invocation), async (client) => {
      const session = invocation.namedSession();
      const workspace = given ?? (session === undefined ? 'private' : await workspaceOf(client, session));
      await work(client, await client.call('memory.get', { workspace }));
    });
  }

  /** `memory ops` reads that workspace, so `memory add ops …` is likely meant for it, and would go to another. */
  async function refuseWorkspaceAsText(client: Client, [word]: string[]): Promise<void> {
    if (named() === undefined && (await client.call('workspace.list', {})).some(({ name }) => name === word))
      throw usage(
        `Nothing was changed, since ${word} is a workspace. Name it with --workspace ${word}, or put the whole text in quotes.`,
      );
  }

  memory.action((argument: string | undefined) =>
    withMemory((_client, now) => invocation.result(now, ...describe(now)), argument),
  );

  examples(
    memory.command('add').argument('[TEXT...]').description('remember a fact; stdin without TEXT'),
    "ptyline memory add --workspace ops 'Production is db1; db2 is its replica'",
  ).action(async (words: string[]) => {
    const text = await textOf(words);
    await withMemory(async (client, { workspace }) => {
      await refuseWorkspaceAsText(client, words);
      const fact = await client.call('memory.remember', { workspace, text });
      const proposed = `Proposed in ${workspace} as ${fact.id}. It is not used until a person keeps it.`;
      invocation.result(fact, fact.status === 'kept' ? `Remembered in ${workspace} as ${fact.id}.` : proposed);
    });
  });

  examples(
    memory.command('edit').argument('<FACT>').argument('[TEXT...]').description('reword a fact; stdin without TEXT'),
    "ptyline memory edit --workspace ops f_3k9 'Production is db2'",
  )
    .option(...IF_VERSION, versionOf)
    .action(async (ref: string, words: string[], { ifVersion }: { ifVersion?: number }) => {
      const text = await textOf(words);
      await withMemory(async (client, now) => {
        const { id, version, text: before } = factIn(now, ref);
        const input = { workspace: now.workspace, fact: id, text, version: ifVersion ?? version };
        invocation.result(await client.call('memory.edit', input), 'Reworded. It was:', ...indented(before));
      });
    });

  for (const [verb, description, done] of [
    ['keep', 'keep a fact that an agent proposed, so that assistants use it', 'Kept'],
    ['forget', 'delete a fact or a proposal', 'Forgot'],
  ] as const)
    examples(
      memory.command(verb).argument('<FACT>').description(description),
      `ptyline memory ${verb} --workspace ops f_3k9`,
    ).action((ref: string) =>
      withMemory(async (client, now) => {
        const { id, version } = factIn(now, ref);
        const fact = await client.call(`memory.${verb}`, { workspace: now.workspace, fact: id, version });
        invocation.result(fact, `${done}:`, ...indented(fact.text));
      }),
    );

  examples(
    memory
      .command('instructions')
      .argument('[TEXT...]')
      .description('print the instructions, or replace them; - is stdin'),
    'ptyline memory instructions --workspace ops > instructions.md',
    'ptyline memory instructions --workspace ops --if-version 3 - < instructions.md',
  )
    .option('--clear', 'remove them')
    .option(...IF_VERSION, versionOf)
    .action(async (words: string[], { clear, ifVersion }: { clear?: boolean; ifVersion?: number }) => {
      if (clear && words.length > 0) throw usage('Give either the new text or --clear.');
      const text = clear ? '' : words.length > 0 ? await textOf(words) : null;
      await withMemory(async (client, { workspace, instructions: before }) => {
        if (text === null) {
          if (!invocation.options.json)
            invocation.note(before.text ? revision(before) : `${workspace} has no instructions.`);
          return invocation.result(before, ...(before.text ? before.text.split('\n') : []));
        }
        await refuseWorkspaceAsText(client, words);
        const after = await client.call('memory.instruct', { workspace, text, version: ifVersion ?? before.version });
        const replaced = before.text ? [`They replace ${revision(before)}:`, ...indented(before.text)] : [];
        invocation.result(after, `The instructions of ${workspace} are now version ${after.version}.`, ...replaced);
      });
    });
}

async function textOf(words: string[]): Promise<string> {
  if (words.length === 0 && process.stdin.isTTY) throw usage('Give the text, or pipe it in.');
  const text = words.length === 0 || words.join(' ') === '-' ? await readText(process.stdin) : words.join(' ');
  if (text.trim() === '') throw usage('The text is empty, so nothing was changed.');
  if (text.length > 8 * MEMORY.instructions)
    throw new PtylineError(
      'too_large',
      `A fact has at most ${MEMORY.fact} characters, and instructions ${MEMORY.instructions}. Put more in the notes.`,
    );
  return text;
}

function versionOf(given: string): number {
  if (!/^\d{1,9}$/.test(given)) throw usage(`--if-version takes a whole number, not "${given}".`);
  return Number(given);
}

/** By its id, or by a start of it that no other has. */
function factIn({ workspace, facts }: Memory, ref: string): Fact {
  const [fact, other] = facts.filter(({ id }) => ref.length > 2 && id.startsWith(ref));
  if (!fact)
    throw new PtylineError('not_found', `${workspace} has no fact ${ref}. List them with: ptyline memory ${workspace}`);
  if (other) throw new PtylineError('ambiguous', `${ref} could be ${fact.id} or ${other.id}. Give more of it.`);
  return fact;
}

const indented = (text: string): string[] => text.split('\n').map((line) => `  ${line.replaceAll('\t', '  ')}`);
const stamp = (verb: string, { by, at }: Fact['added']): string =>
  `${verb} by ${by.name}${by.kind === 'agent' ? ' (agent)' : ''} on ${at.slice(0, 10)}`;
const revision = ({ version, edited }: Memory['instructions']): string =>
  `version ${version}${edited ? `, ${stamp('written', edited)}` : ''}`;

function describe({ workspace, instructions, facts }: Memory): string[] {
  const listed = (heading: string, status: Fact['status']): string[][] => {
    const lines = facts
      .filter((fact) => fact.status === status)
      .flatMap(({ id, text, added, kept, edited }) => {
        const stamps = [stamp('added', added), kept && stamp('kept', kept), edited && stamp('edited', edited)];
        return [`${id}  ${stamps.filter(Boolean).join(', ')}`, ...indented(text)];
      });
    return lines.length > 0 ? [[heading, ...lines]] : [];
  };
  const sections = [
    ...(instructions.text ? [[`Instructions (${revision(instructions)})`, ...indented(instructions.text)]] : []),
    ...listed('Facts', 'kept'),
    ...listed(`Proposed, and unused until: ptyline memory keep --workspace ${workspace} FACT`, 'proposed'),
  ];
  if (sections.length === 0)
    return [`${workspace} remembers nothing. Add a fact with: ptyline memory add --workspace ${workspace} TEXT`];
  return sections.flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}
