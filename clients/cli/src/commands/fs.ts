import type { Client } from '@ptyline/client';
import { FILES, LIMITS, PtylineError, showPath, type CallOptions, type FileEntry } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { linesOf } from '../files/listing.ts';
import { withResume } from '../files/resume.ts';
import { exactArguments, mustDifferInName, remoteSideOf, sideOf, targetFor, type Side } from '../files/sides.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withHostKey } from '../ssh/host-key.ts';

interface FsOptions {
  workspace?: string;
  long?: boolean;
  parents?: boolean;
  recursive?: boolean;
  force?: boolean;
}

interface Named {
  place: string;
  path: string;
  workspace: string | undefined;
}

const shown = (place: string, path: string): string => `${place}:${showPath(path)}`;

export function addFsCommands(program: Command, invocation: Invocation): void {
  const fs = examples(
    program.command('fs').description("work on the files of a host or an SSH profile's server"),
    'ptyline fs ls -l web1:/var/log',
    'ptyline fs cat web1:/etc/hosts',
    'ptyline fs mkdir -p router:backups/2026',
    'ptyline fs mv web1:app.conf web1:app.conf.old',
    'ptyline fs rm -r web1:build',
  );
  const command = (name: string, description: string): Command =>
    fs.command(name).description(description).option('--workspace <W>', 'where two places have the same name');

  /** Acts on each path in turn, and stops at the first failure. Several give a JSON array. */
  function onEach<T>(
    named: Named[],
    act: (client: Client, each: Named, options: CallOptions) => Promise<T>,
    say: (done: T, each: Named) => string,
    target?: Side,
  ): Promise<void> {
    return using(connectRelay(invocation), async (client) => {
      const results: T[] = [];
      // A large tree takes its time.
      const options = { timeout: LIMITS.longestWait };
      for (const each of named) {
        const done = await withHostKey(invocation, client, () => act(client, each, options)).catch((error: unknown) => {
          throw withResume(invocation, error, named, results.length, target);
        });
        results.push(done);
        if (!invocation.options.json) invocation.result(done, say(done, each));
      }
      invocation.result(results.length === 1 ? results[0] : results);
    });
  }

  const namedBy = (words: string[], { workspace }: FsOptions): Named[] =>
    exactArguments(words).map((word) => ({ ...remoteSideOf(word), workspace }));

  command('ls', 'list a directory, hidden files too')
    .alias('list')
    .argument('<PLACE:PATH>', 'PLACE is a host or profile; a relative PATH starts at its home')
    .option('-l, --long', 'with mode, size, time and link target')
    .option('-a, --all', 'hidden files are always listed')
    .action((word: string, options: FsOptions) => {
      const [named] = namedBy([/[:/]|^[.~]/.test(word) ? word : `${word}:`], options) as [Named];
      return using(connectRelay(invocation), async (client) => {
        const entries = await withHostKey(invocation, client, () => entriesOf(client, named)).catch(
          (error: unknown) => {
            throw withResume(invocation, error);
          },
        );
        if (invocation.options.json) return invocation.result(entries);
        if (entries.length === 0) return invocation.note(`${shown(named.place, named.path || '~')} is empty.`);
        process.stdout.write(`${linesOf(entries, options.long ?? false).join('\n')}\n`);
      });
    });

  command('cat', "print a file's exact bytes")
    .argument('<PLACE:PATH...>')
    .action(async (words: string[], { workspace }: FsOptions) =>
      (await import('../transfer/cat.ts')).cat(invocation, words, workspace),
    );

  command('mkdir', 'make a directory')
    .argument('<PLACE:PATH...>')
    .option('-p, --parents', 'also those above it; one that exists is no error')
    .action((words: string[], { parents, ...options }: FsOptions) =>
      onEach(
        namedBy(words, options),
        (client, each, how) => client.call('file.mkdir', { ...each, parents }, how),
        ({ path, made }, { place }) => (made ? `Made ${shown(place, path)}` : `${shown(place, path)} exists already.`),
      ),
    );

  command('rm', 'remove a file or symlink, or with -r a directory')
    .alias('remove')
    .argument('<PLACE:PATH...>')
    .option('-r, --recursive', 'a directory and all in it; no symlink is followed')
    .option('-f, --force', 'a missing path is no error')
    .action((words: string[], { recursive, force, ...options }: FsOptions) =>
      onEach(
        namedBy(words, options),
        (client, each, how) => client.call('file.remove', { ...each, recursive, force }, how),
        ({ path, removed }, { place }) =>
          removed === 0
            ? `There is no ${shown(place, path)}`
            : `Removed ${shown(place, path)}${removed > 1 ? ` (${removed.toLocaleString('en-US')} entries)` : ''}`,
      ),
    );

  command('mv', 'rename within one place, or move into a directory')
    .alias('move')
    .argument('<PLACE:PATH...>', 'one source or more, then the destination')
    .option('-f, --force', 'replace a file that is there')
    .action((words: string[], { force, workspace }: FsOptions) => {
      const sources = exactArguments(words).map(sideOf);
      const target = sources.pop();
      if (!target || sources.length === 0) throw usage('Give a source and a destination, as in: web1:old web1:new');
      const { place } = target;
      if (place === null || sources.some((source) => source.place !== place))
        throw usage(
          'mv works within one host or profile, so name it on both sides, as in: web1:old web1:new\nTo move files elsewhere, use "ptyline cp" and then "ptyline fs rm".',
        );
      mustDifferInName(sources);
      const { path: to } = targetFor(sources, target);
      return onEach(
        sources.map(({ path }) => ({ place, path, workspace })),
        (client, each, how) => client.call('file.move', { ...each, to, force }, how),
        (moved) => `Moved ${shown(place, moved.path)} to ${showPath(moved.to)}`,
        target,
      );
    });
}

async function entriesOf(client: Client, named: Named): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for (let after: string | null | undefined; after !== null;) {
    const page = await client.call('file.list', { ...named, after, orItself: true, limit: FILES.page.most });
    if (entries.push(...page.entries) > FILES.entries)
      throw new PtylineError(
        'too_large',
        `The listing has more than ${FILES.entries.toLocaleString('en-US')} entries.`,
      );
    after = page.next;
  }
  return entries;
}
