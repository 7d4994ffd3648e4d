/** `npm run bench`. docs/performance.md explains the figures. */
import { mkdtempSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { agentFigures } from './agents.ts';
import { assistant } from './assistant.ts';
import { chartOf } from './chart.ts';
import { attachFigures, echoBesideFlood, idleFigures, observedCat, OBSERVERS } from './crowds.ts';
import { files } from './files.ts';
import { fleet } from './fleet/fleet.ts';
import { removeLeftovers } from './leftovers.ts';
import { slowLink } from './link.ts';
import { cat, echo, interrupt, memory, percentile, printTable, spread, writeLog } from './measures.ts';
import { opening } from './opening/opening.ts';
import { BESIDE_PEERS, LIVE, readOptions } from './options.ts';
import { barePty, inShell, MAIN, nodeChain, ptyline, sshAndTmux, ttyd, type Peer } from './peers.ts';
import { parentOf } from './processes.ts';
import { review } from './review/review.ts';

const SLOW = 1_000_000;
/** Seconds. By the second, its backlog is too large for recording to give way. */
const FLOOD_AGES = [2, 7];
const options = readOptions();
const wanted = (measure: string): boolean => options.only.includes(measure);
const directory = mkdtempSync(join(tmpdir(), 'ptyline-bench-'));
const log = join(directory, 'log');
/** By figure, then by peer: one value for each round. */
const results = new Map<string, Map<Peer, number[]>>();
const whole = new Map<Peer, boolean>();
const peers: Peer[] = [];

function note(figure: string, peer: Peer, value: number): void {
  const byPeer = results.get(figure) ?? new Map<Peer, number[]>();
  results.set(figure, byPeer.set(peer, [...(byPeer.get(peer) ?? []), value]));
}

async function round(peer: Peer): Promise<void> {
  await inShell(peer, peer.port, async (shell) => {
    if (wanted('echo')) {
      const times = await echo(shell);
      for (const rank of [50, 99]) note(`Keystroke echo p${rank} (ms)`, peer, percentile(times, rank));
    }
    if (peer.echoOnly) return;
    if (wanted('cat')) {
      const result = await cat(shell, log);
      note('`cat` of 50 MB (s)', peer, result.seconds);
      whole.set(peer, result.whole && (whole.get(peer) ?? true));
    }
    if (wanted('interrupt')) {
      shell.readRate = SLOW;
      note('Ctrl-C, terminal reading 1 MB/s (ms)', peer, await interrupt(shell, log));
    }
  });
  if (peer.echoOnly) return;
  await peer.settle?.();
  const { observer } = peer;
  if (wanted('observers') && observer) {
    const seconds = await inShell(peer, peer.port, (shell) => observedCat(shell, observer, log));
    note(`The same \`cat\`, until ${OBSERVERS} observers are current (s)`, peer, seconds);
    await peer.settle?.();
  }
  for (const seconds of wanted('flood') ? FLOOD_AGES : []) {
    const times = await inShell(peer, peer.port, (shell) => echoBesideFlood(peer, shell, log, 1000 * seconds));
    note(`The first key's echo beside a flood of ${seconds} s (ms)`, peer, times[0] ?? NaN);
    for (const rank of [50, 99])
      note(`Echo p${rank} beside a flood of ${seconds} s (ms)`, peer, percentile(times, rank));
    await peer.settle?.();
  }
  if (!wanted('interrupt') || peer.port === null) return;
  const link = await slowLink(peer.port, SLOW);
  note(
    'Ctrl-C, link of 1 MB/s (ms)',
    peer,
    await inShell(peer, link.port, (shell) => interrupt(shell, log)).finally(() => link.close()),
  );
  await peer.settle?.();
}

async function live(): Promise<void> {
  const tmux = await sshAndTmux(directory);
  peers.push(barePty(), tmux);
  const web = await ttyd();
  if (web) peers.push(web);
  if (wanted('echo')) peers.push(nodeChain());
  const ours = await ptyline(directory);
  peers.push(ours);
  for (let number = 1; number <= options.rounds && BESIDE_PEERS.some(wanted); number++) {
    console.error(`Round ${number} of ${options.rounds}`);
    for (const peer of number % 2 ? peers : peers.toReversed()) await round(peer);
  }

  console.log(`Median (least to most) of ${options.rounds} rounds.`);
  printTable(
    ['Work', ...peers.map(({ name }) => name), 'ptyline ÷ ssh + tmux'],
    [
      ...[...results].map(([figure, byPeer]) => {
        const median = (peer: Peer): number => percentile(byPeer.get(peer) ?? [], 50);
        const cell = (peer: Peer, values = byPeer.get(peer)): string => (values ? spread(values) : '');
        return [figure, ...peers.map((peer) => cell(peer)), `${(median(ours) / median(tmux)).toFixed(2)}×`];
      }),
      ...(whole.size > 0
        ? [
            [
              'Every byte of it arrived',
              ...peers.map((peer) => (peer.echoOnly ? '' : whole.get(peer) ? 'yes' : 'no')),
              '',
            ],
          ]
        : []),
    ],
  );

  if (options.chart) {
    const mediansOf = (byPeer: Map<Peer, number[]>): [string, number][] =>
      [...byPeer].map(([{ name }, values]) => [name, percentile(values, 50)]);
    writeFileSync(options.chart, chartOf([...results].map(([figure, byPeer]) => [figure, mediansOf(byPeer)])));
  }
  if (wanted('attach')) printTable(['Work', 'Parsing alone', 'ptyline', 'Ratio'], await attachFigures(ours, log));
  if (wanted('agents')) printTable(['Work', 'Figure', '÷ `node -e 0`'], await agentFigures(ours, log));
  if (wanted('memory')) {
    const samples = await inShell(ours, ours.port, (shell) =>
      memory(shell, log, {
        holder: parentOf(ours.json<{ pid: number }>('status', MAIN).pid),
        ...ours.pids,
        CLI: shell.pid,
      }),
    );
    const quarter = (values: number[], index: number): number[] =>
      values.slice((index * values.length) / 4, ((index + 1) * values.length) / 4);
    printTable(
      ['Peak resident MB in a 1 GB flood', '1st quarter', '2nd', '3rd', '4th'],
      Object.entries(samples).map(([role, values]) => [
        role,
        ...[0, 1, 2, 3].map((index) => Math.max(...quarter(values, index)).toFixed(0)),
      ]),
    );
  }
  if (whole.get(ours) === false) process.exitCode = 1;
  for (const peer of peers.splice(0)) await peer.stop();
}

async function cleanUp(): Promise<void> {
  for (const peer of peers.splice(0)) await peer.stop();
  await removeLeftovers(directory);
}

// Ctrl-C also reaches the servers, so the measure that is under way fails.
process.once('SIGINT', () => {
  process.on('uncaughtException', () => undefined).on('SIGINT', () => undefined);
  void cleanUp().finally(() => process.exit(130));
});

try {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}.`);
  if ([...LIVE, 'idle'].some(wanted)) writeLog(log);
  if (LIVE.some(wanted)) await live();
  if (wanted('idle')) {
    const ours = await ptyline(join(directory, 'idle'));
    printTable(['Cost', 'Its shell', 'ptyline', 'Ratio'], await idleFigures(ours, log).finally(() => ours.stop()));
  }
  if (wanted('fleet')) await fleet(directory, options.hosts, options.audit, options.rounds);
  if (wanted('assistant')) await assistant(directory, options.rounds);
  if (wanted('opening')) {
    const ours = await ptyline(directory);
    await opening(ours, options.rounds).finally(() => ours.stop());
  }
  if (wanted('review')) await review(directory, options.sizes, options.rounds);
  if (wanted('files')) await files(directory, options.copy, options.rounds);
} finally {
  await cleanUp();
}
