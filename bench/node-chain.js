// Four Node processes that pass bytes between a terminal and a PTY, as ptyline's do, and do nothing else:
// node bench/node-chain.js PROGRAM [ARG...]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeSync } from 'node:fs';
import { connect, createServer, Socket } from 'node:net';
import { setFlagsFromString } from 'node:v8';

const [, script, ...command] = process.argv;
const { HOP = '0', PORT } = process.env;
const hop = Number(HOP);
// As ptyline's optimiseEarly does.
if (process.versions.v8.startsWith('11.')) setFlagsFromString('--interrupt-budget=8000');

function startNext(env, ...stdio) {
  const options = { env: { ...process.env, HOP: hop + 1, ...env }, stdio: ['ignore', 'ignore', 'inherit', ...stdio] };
  return spawn(process.execPath, [script, ...command], options);
}

const dial = () => connect({ host: '127.0.0.1', port: Number(PORT), noDelay: true });
const input = hop === 0 ? process.stdin.setRawMode(true) : hop < 3 ? dial() : new Socket({ fd: 3 });
const output = hop === 0 ? process.stdout : input;
input.on('error', () => undefined).on('close', () => process.exit());

if (hop < 2) {
  const server = createServer({ noDelay: true });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  startNext({ PORT: server.address().port });
  const [next] = await once(server, 'connection');
  input.pipe(next).pipe(output);
} else if (hop === 2) {
  input.pipe(startNext({}, 'pipe').stdio[3]).pipe(output);
} else {
  const pty = (await import('node-pty')).spawn(command[0], command.slice(1), { cols: 120, rows: 40, encoding: null });
  pty.onData((bytes) => output.write(bytes));
  input.on('data', (keys) => writeSync(pty.fd, keys));
}
