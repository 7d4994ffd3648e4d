import type { Client } from '@ptyline/client';
import type { Progress, RunOutput } from '@ptyline/protocol';
import type { Invocation } from '../invocation.ts';

/** Milliseconds between looks at a run's new output. */
const LOOK = 400;
/** The text of an answer is not used, so it asks for the least. */
const LEAST_TEXT = 200;

interface Waiting {
  timeoutMs: number;
  maxChars: number | undefined;
  progress: (progress: Progress) => void;
  /** Asked at each look, with the milliseconds that are left. It gives those that are left now. */
  extend?: ((left: number) => number) | undefined;
}

/** Waits for a run over SSH, and writes its stdout and stderr as they come. `begin` makes the first call. */
export async function withStreams(
  invocation: Invocation,
  client: Client,
  { timeoutMs, maxChars, progress, extend }: Waiting,
  begin: (reading: Pick<Waiting, 'timeoutMs' | 'maxChars'>) => Promise<RunOutput>,
): Promise<RunOutput> {
  const { json } = invocation.options;
  if (json && !extend) return begin({ timeoutMs, maxChars });
  let run = await begin({ timeoutMs: 0, maxChars });
  let overflowed = false;
  const at = { stdout: run.bytes?.stdout.from ?? 0, stderr: run.bytes?.stderr.from ?? 0 };
  for (let ends = performance.now() + timeoutMs; ;) {
    for (const stream of json ? [] : (['stdout', 'stderr'] as const))
      for (const to = run.bytes?.[stream].to ?? 0; at[stream] < to;) {
        const wanted = { run: run.runId, stream, offset: at[stream], length: Math.min(to - at[stream], 512 * 1024) };
        const piece = await client.insist('ssh.output', wanted);
        const data = Buffer.from(piece.data, 'base64');
        await new Promise((resolve) => process[stream].write(data, resolve));
        at[stream] = data.length > 0 ? at[stream] + data.length : to;
        overflowed ||= piece.overflowed;
      }
    if (extend) ends = performance.now() + extend(ends - performance.now());
    const left = Math.round(ends - performance.now());
    if (left <= 0 || (run.status !== 'running' && run.status !== 'awaiting_approval')) break;
    const reading = { timeoutMs: Math.min(left, LOOK), maxChars: LEAST_TEXT, untilInput: false };
    run = await client.insist('run.wait', { run: run.runId, ...reading }, { progress });
  }
  if (json) return client.insist('run.wait', { run: run.runId, since: 0, timeoutMs: 0, maxChars });
  if (overflowed)
    invocation.note(
      'ptyline: The output is incomplete, since only 64 MiB of a stream is kept. For more, use: ptyline cp',
    );
  return run.bytes ? { ...run, output: '' } : run;
}
