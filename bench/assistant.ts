/** What ptyline adds to a model's first token, and what the assistant costs a keystroke. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { echo, percentile, printTable, spread } from './measures.ts';
import { inShell, ptyline, type Ptyline } from './peers.ts';
import type { Shell } from './shell.ts';

const QUESTIONS = 10;
const FIRST = 'QUICK';
const LAST = 'FINISHED';
/** The rest of an answer comes this long after its first token, so that holding that one back shows. */
const PAUSE = 500;
const TOKEN_GAP = 20;
const LONG = 'go on and on';

/** A model that answers at once, or at 50 tokens a second for a minute when it is told to go on. */
async function instantModel(): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    const send = (delta: object, reason: string | null = null): boolean =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`);
    void text(request).then(async (body) => {
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      send({ content: FIRST });
      await sleep(PAUSE);
      for (let left = body.includes(LONG) ? 60_000 / TOKEN_GAP : 0; left > 0 && !response.destroyed; left--) {
        send({ content: ' more' });
        await sleep(TOKEN_GAP);
      }
      send({ content: ` ${LAST}` }, 'stop');
      response.end('data: [DONE]\n\n');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    close: () => server.close().closeAllConnections(),
  };
}

async function askDirectly(url: string): Promise<number> {
  const started = performance.now();
  const { body } = await fetch(`${url}/chat/completions`, { method: 'POST', body: '{}' });
  const reader = body?.getReader();
  await reader?.read();
  const ms = performance.now() - started;
  await reader?.cancel();
  return ms;
}

async function askAtPrompt(shell: Shell): Promise<number> {
  await shell.clear();
  await shell.run('seq 300; ls /no/such/directory');
  shell.type('# why did that fail');
  await sleep(PAUSE);
  const shown = shell.expect(FIRST);
  const entered = shell.type('\r');
  const ms = (await shown) - entered;
  await shell.expect(LAST);
  await sleep(2 * PAUSE);
  return ms;
}

async function whileAnswering<T>({ bin, env }: Ptyline, work: () => Promise<T>): Promise<T> {
  const ask = spawn(process.execPath, [bin, 'ask', LONG], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  await once(ask.stdout.resume(), 'data');
  return work().finally(() => (ask.kill('SIGINT'), once(ask, 'exit')));
}

export async function assistant(directory: string, rounds: number): Promise<void> {
  const model = await instantModel();
  const provider = { PTYLINE_AI_PROVIDER: 'openai-compatible', PTYLINE_AI_URL: model.url, PTYLINE_AI_MODEL: 'instant' };
  const [without, set] = [await ptyline(join(directory, 'without')), await ptyline(join(directory, 'set'), provider)];
  const [direct, asked]: [number[], number[]] = [[], []];
  const echoes = [
    { name: 'No provider', measure: () => inShell(without, without.port, echo) },
    { name: 'A provider is set', measure: () => inShell(set, set.port, echo) },
    {
      name: 'An answer is streaming elsewhere',
      measure: () => inShell(set, set.port, (shell) => whileAnswering(set, () => echo(shell))),
    },
  ].map((each) => ({ ...each, rounds: [] as number[][] }));
  try {
    for (let round = 0; round < rounds; round++) {
      await inShell(set, set.port, async (shell) => {
        for (let count = 0; count < QUESTIONS; count++) {
          direct.push(await askDirectly(model.url));
          asked.push(await askAtPrompt(shell));
        }
      });
      for (const each of round % 2 ? echoes.toReversed() : echoes) each.rounds.push(await each.measure());
    }
  } finally {
    await Promise.all([without.stop(), set.stop()]);
    model.close();
  }

  const added = asked.map((ms) => ms - percentile(direct, 50));
  printTable(
    ['First token (ms)', 'A bare request', '`#` in the CLI', 'Added', '÷ bare request'],
    [
      [
        `${asked.length} questions`,
        spread(direct),
        spread(asked),
        spread(added),
        `${(percentile(asked, 50) / percentile(direct, 50)).toFixed(1)}×`,
      ],
      ["The relay's first question", '', '', (added[0] ?? NaN).toFixed(1), ''],
    ],
  );
  const ranked = (times: number[][], rank: number): number[] => times.map((round) => percentile(round, rank));
  const base = percentile(ranked(echoes[0]?.rounds ?? [], 50), 50);
  printTable(
    ['Keystroke echo (ms)', 'p50', 'p99', 'p50 ÷ no provider'],
    echoes.map(({ name, rounds: times }) => [
      name,
      spread(ranked(times, 50)),
      spread(ranked(times, 99)),
      `${(percentile(ranked(times, 50), 50) / base).toFixed(2)}×`,
    ]),
  );
}
