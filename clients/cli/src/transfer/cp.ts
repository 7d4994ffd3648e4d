import { constants } from 'node:os';
import { formatBytes, hasCode, PtylineError, showPath, type Copied } from '@ptyline/protocol';
import { connectRelay, using } from '../connect.ts';
import { withResume } from '../files/resume.ts';
import { exactArguments, mustDifferInName, sideOf, targetFor, type Side } from '../files/sides.ts';
import { explainFailure } from '../failure.ts';
import { usage, type Invocation } from '../invocation.ts';
import { showProgress } from '../progress.ts';
import { withHostKey } from '../ssh/host-key.ts';
import { copyOne } from './directions.ts';
import { linkOf } from './link.ts';

export interface CpOptions {
  recursive?: boolean | undefined;
  force?: boolean | undefined;
  workspace?: string | undefined;
}

const shown = ({ place, path }: Side): string => `${place === null ? '' : `${place}:`}${showPath(path)}`;

export async function cp(invocation: Invocation, words: string[], options: CpOptions): Promise<void> {
  if (words.includes('')) throw usage('A path is empty. This directory is "."');
  if (words.includes('-'))
    throw usage('cp takes no stdin or stdout. Print a file with "ptyline fs cat". A file named - is written ./-');
  const sources = exactArguments(words).map(sideOf);
  const given = sources.pop();
  if (!given || sources.length === 0) throw usage('Give a source and a destination, as in: ptyline cp notes.txt web1:');
  if (given.place === null && sources.some(({ place }) => place === null))
    throw usage('Both sides are on this machine. Write the remote one as HOST:PATH or PROFILE:PATH.');
  // Directories of one name are merged.
  if (!options.recursive) mustDifferInName(sources);
  const target = targetFor(sources, given);
  const signal = interruption();
  const results: (Copied & { source: string; error?: PtylineError })[] = [];
  const errors: PtylineError[] = [];

  await using(connectRelay(invocation), async (client) => {
    const relay = linkOf(invocation, client);
    for (const [at, source] of sources.entries()) {
      try {
        const copied = await withHostKey(invocation, client, () =>
          showProgress(invocation, (show) => copyOne({ relay, source, target, options, signal, show })),
        );
        results.push({ source: shown(source), ...copied });
        errors.push(...copied.failures.map(({ error }) => PtylineError.from(error)));
        if (!invocation.options.json) invocation.result(copied, describe(copied, target));
      } catch (thrown) {
        errors.push(await explainFailure(invocation, withResume(invocation, thrown, sources, at, given)));
        // What is wrong with one file need not be with the next.
        if (signal.aborted || !hasCode(thrown, 'not_found', 'forbidden', 'conflict', 'too_large')) break;
      }
    }
  });

  const [first, ...others] = new Map(errors.map((error) => [error.message, error])).values();
  if (!first) return invocation.result(sources.length === 1 ? results[0] : results);
  const lines = [first, ...others].map(({ message }) => message);
  const message =
    others.length > 0 ? [`${lines.length} things were not copied:`, ...lines].join('\n  ') : first.message;
  invocation.fail(new PtylineError(first.code, message, first.handle), results.length > 0 ? { copied: results } : {});
}

/** Ctrl-C cancels. A terminal that closes, or a shutdown, leaves what a repeat can take up. A second signal ends it at once. */
function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.once(name, () => {
      interrupted.abort(name === 'SIGINT' ? 'cancel' : 'pause');
      process.once('exit', () => (process.exitCode = 128 + constants.signals[name]));
    });
  return interrupted.signal;
}

function describe({ path, files, bytes, sent, sha256 }: Copied, { place }: Side): string {
  const count = sha256 === null ? `${files.toLocaleString('en-US')} ${files === 1 ? 'file' : 'files'}, ` : '';
  const resumed = sent < bytes ? ` (resumed: ${formatBytes(bytes - sent)} was there already)` : '';
  return `Copied ${count}${formatBytes(bytes)} to ${shown({ place, path })}${resumed}`;
}
