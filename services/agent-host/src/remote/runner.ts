/**
 * The program of an `ssh run`'s session, so that the run outlasts its host. It keeps the two streams in files, and
 * shows them on its terminal for the recording. It is given the session's directory.
 */
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { markOf } from '../holder/marks.ts';
import { FILES, KEPT_OUTPUT } from './files.ts';
import { Intake } from './intake.ts';
import { END, exitStatusIn, FEEDER, supervised, supervisor, UNWANTED } from './supervisor.ts';
import { isComplaint } from './signals.ts';

export interface RunErrand {
  secret: string;
  nonce: string;
  command: string;
  /** As base64. */
  stdin?: string | undefined;
  /** More of it is to come, by `ssh.input`. */
  stdinOpen?: boolean | undefined;
  ssh: { file: string; args: string[] };
}

type Stream = 'stdout' | 'stderr';

const STREAMS = ['stdout', 'stderr'] as const;
/** Bytes that go into the recording. */
const RECORDED = 4 * 1024 * 1024;
/** Bytes that wait for the greeting. What start-up files print before it is dropped, as the command reads them again. */
const HELD = 8192;
/** Milliseconds that the far side has to end a command, which is a little more than it takes. */
const GRACE = 3000;

const inSession = (file: string): string => join(process.argv[2] ?? '', file);
const errand = JSON.parse(readFileSync(inSession(FILES.errand), 'utf8')) as RunErrand;
const { secret, nonce, command, ssh, stdinOpen = false } = errand;
const open = (stream: Stream): { fd: number; bytes: number } => ({
  fd: openSync(inSession(FILES[stream]), 'w', 0o600),
  bytes: 0,
});
const kept = { stdout: open('stdout'), stderr: open('stderr') };
let recorded = 0;
let cancelled = false;
let interrupt = (): void => undefined;
/** Why the command cannot have all of its stdin. */
let cutOff: string | undefined;
const stdin = new Intake(Buffer.from(errand.stdin ?? '', 'base64'), stdinOpen, cut);

function cancel(): void {
  cancelled = true;
  interrupt();
}

function cut(why: string): void {
  if (!cancelled) cutOff = `${why}, so the command was stopped`;
  cancel();
}

function mark(payload: string): void {
  process.stdout.write(markOf(secret, payload));
}

function keep(stream: Stream, data: Buffer): void {
  const file = kept[stream];
  const room = KEPT_OUTPUT - file.bytes;
  if (room > 0) writeFileSync(file.fd, data.subarray(0, room));
  if (room >= 0 && data.length > room) writeFileSync(inSession(FILES.overflow), '');
  file.bytes += data.length;
  if (recorded > RECORDED) return;
  process.stdout.write(data);
  recorded += data.length;
  if (recorded > RECORDED) process.stdout.write('\x18\n[ptyline: the rest of the output is not recorded]\n');
}

/** The second channel is opened at the first byte, so a command that is given none needs only its own. */
function feed(lifeline: Writable): void {
  const { stream } = stdin;
  const end = (): void => void lifeline.write(`${END}\n`);
  if (stream.readableLength === 0)
    return stream.writableEnded ? end() : void stream.once('readable', () => setImmediate(feed, lifeline));
  const child = spawn(ssh.file, [...ssh.args, FEEDER], { detached: true, stdio: ['pipe', 'ignore', 'pipe'] });
  process.once('exit', () => child.kill());
  const fifo = `ptyline-${randomBytes(12).toString('hex')}\n`;
  for (const channel of [lifeline, child.stdin]) channel.write(fifo);
  stream.pipe(child.stdin.on('error', () => undefined));
  let said = '';
  child.stderr.on('data', (data: Buffer) => (said = (said + data.toString()).slice(-HELD)));
  child.on('error', (error) => (said = error.message));
  child.on('close', (code) => {
    if (code === 0 && stream.readableEnded) end();
    else if (code === UNWANTED) stdin.unwanted();
    else cut(`stdin could not be passed on (${said.trim().split('\n').at(-1) || 'its channel was cut'})`);
  });
}

/** Gives the exit code if the server sent one, and `refused` if it would not start the supervisor. */
async function attempt(supervise: boolean): Promise<number | 'refused' | null> {
  const log = inSession(FILES.said);
  rmSync(log, { force: true });
  // Only ssh's log tells a command's 255 from its own.
  const args = ['-E', log, '-o', 'LogLevel=DEBUG2', ...ssh.args, supervise ? supervisor(nonce) : command];
  const child = spawn(ssh.file, args, { detached: true });
  child.stdin.on('error', () => undefined);
  const send = (): void => (child.stdin.write(supervised(command)), feed(child.stdin));
  // A forced command would take the script for the input that it was meant to get, so that waits for the greeting.
  let unsent = supervise && (stdinOpen || stdin.taken > 0);
  let heard = '';
  if (!supervise) stdin.stream.pipe(child.stdin);
  else if (!unsent) send();
  child.stdout.on('data', (data: Buffer) => {
    if (!unsent) return;
    heard = heard.slice(-nonce.length) + data.toString('latin1');
    unsent = !heard.includes(nonce);
    if (!unsent) send();
  });
  process.once('exit', () => child.kill());
  interrupt = () => {
    if (supervise) child.stdin.end();
    setTimeout(() => [child.kill(), child.stdout.destroy(), child.stderr.destroy()], supervise ? GRACE : 0);
  };

  const held = new Map<Stream, Buffer>(supervise ? STREAMS.map((stream) => [stream, Buffer.alloc(0)]) : []);
  for (const stream of STREAMS)
    child[stream].on('data', (data: Buffer) => {
      const earlier = held.get(stream);
      if (!earlier) return keep(stream, data);
      const all = Buffer.concat([earlier, data]);
      const at = all.indexOf(`${nonce}\n`);
      if (at < 0 && all.length < HELD) return void held.set(stream, all);
      held.delete(stream);
      keep(stream, at < 0 ? all : all.subarray(at + nonce.length + 1));
    });
  await new Promise((resolve, reject) => child.once('close', resolve).once('error', reject));

  if (held.size === STREAMS.length && isComplaint(Buffer.concat([...held.values()]).toString())) return 'refused';
  for (const [stream, data] of held) keep(stream, data);
  const status = exitStatusIn(readFileSync(log, 'utf8'));
  if (unsent && stdin.taken > 0 && (status !== null || cancelled))
    keep('stderr', Buffer.from('ptyline: The server started no shell for the command, so stdin was not sent.\n'));
  return status;
}

async function main(): Promise<void> {
  process.on('SIGINT', cancel);
  for (const name of ['SIGHUP', 'SIGTERM'] as const) process.on(name, () => process.exit(1));
  // Raw, so that the answers to queries in the output are not echoed.
  process.stdin.setRawMode(true).on('data', (keys: Buffer) => keys.includes(0x03) && cancel());
  if (stdinOpen) await stdin.listen(inSession(FILES.intake));
  mark('start');
  let outcome = await attempt(true);
  if (outcome === 'refused' && !cancelled) outcome = await attempt(false);
  if (cutOff) throw new Error(cutOff);
  if (typeof outcome === 'number' || cancelled) mark(`end ${outcome ?? 'unknown'} '~'`);
  if (stdin.taken > 0) process.stdout.write(`\n[ptyline: ${stdin.taken} B of stdin, which is not recorded]\n`);
  process.exit(typeof outcome === 'number' ? outcome : 255);
}

main().catch((error: Error) => {
  process.stdout.write(`\n[ptyline: ${error.message}]\n`);
  writeFileSync(inSession(FILES.said), error.message);
  process.exit(255);
});
