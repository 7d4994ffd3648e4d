/** What an agent waits for: a whole CLI process, a command on an open connection, and the tool list that it must read. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../dist/client/index.js';
import { percentile } from './measures.ts';
import type { Ptyline } from './peers.ts';

const PROCESSES = 30;
const COMMANDS = 200;
const BESIDE_GAP = 2000;

function timed(work: () => unknown): number {
  const started = performance.now();
  work();
  return performance.now() - started;
}

/** The rows of a table: the work, its figure, and what it is set against. */
export async function agentFigures({ bin, env, url, json }: Ptyline, log: string): Promise<string[][]> {
  const node = (...args: string[]): string => execFileSync(process.execPath, args, { env, encoding: 'utf8' });
  const { token } = json<{ token: string }>('agent', 'create', 'bench', '--workspace', 'private', '--policy', 'auto');
  const client = await connect({ url, token });
  const { id: session } = await client.call('session.start', { command: ['bash', '--norc', '--noprofile'] });
  try {
    const processes = {
      '`node -e 0`': ['-e', '0'],
      '`view --no-wait` through the relay': [bin, 'view', '--no-wait', '-s', session],
      '`view --no-wait --local`': [bin, 'view', '--no-wait', '--local', '-s', session],
    };
    const exec = async (): Promise<number> => {
      const started = performance.now();
      const { exitCode } = await client.call('run.exec', { session, command: 'true' });
      if (exitCode !== 0) throw new Error(`"true" ended with ${exitCode}.`);
      return performance.now() - started;
    };
    const [commands, beside]: [number[], number[]] = [[], []];
    for (let count = 0; count < COMMANDS; count++) commands.push(await exec());

    const began = performance.now();
    const { id: flood } = await client.call('session.start', { command: ['cat', log] });
    do {
      await sleep(BESIDE_GAP);
      beside.push(await exec());
    } while ((await client.call('audit.list', { session: flood, action: 'recording.end' })).length === 0);
    const stored = (performance.now() - began) / 1000;
    await client.call('session.stop', { session: flood });
    // These block the event loop, and so come after the last use of the connection.
    const rounds = Array.from({ length: PROCESSES }, () =>
      Object.values(processes).map((args) => timed(() => node(...args))),
    );
    const medians = Object.keys(processes).map((_, index) =>
      percentile(
        rounds.map((round) => round[index] ?? NaN),
        50,
      ),
    );
    const row = (work: string, ms: number): string[] => [
      work,
      `${ms.toFixed(1)} ms`,
      `${(ms / (medians[0] ?? NaN)).toFixed(2)}×`,
    ];
    const tools = await toolList(bin, { ...env, PTYLINE_TOKEN: token });
    return [
      ...Object.keys(processes).map((work, index) => row(work, medians[index] ?? NaN)),
      ...[50, 99].map((rank) => row(`\`exec true\` on an open connection, p${rank}`, percentile(commands, rank))),
      row('`exec true` while 50 MB is being recorded, p50', percentile(beside, 50)),
      row('The same, slowest', Math.max(...beside)),
      ['That 50 MB, until it is stored and indexed', `${stored.toFixed(0)} s`, ''],
      [`MCP tool list, ${tools.length} tools`, `${Buffer.byteLength(JSON.stringify({ tools }))} bytes`, ''],
    ];
  } finally {
    client.close();
    node(bin, 'stop', session);
  }
}

async function toolList(bin: string, env: NodeJS.ProcessEnv): Promise<unknown[]> {
  const server = spawn(process.execPath, [bin, 'mcp'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(server.stdout);
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
  send({ id: 1, method: 'initialize', params: hello });
  await once(lines, 'line');
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/list' });
  const [answer] = (await once(lines, 'line')) as [string];
  server.stdin.end();
  await once(server, 'exit');
  return (JSON.parse(answer) as { result: { tools: unknown[] } }).result.tools;
}
