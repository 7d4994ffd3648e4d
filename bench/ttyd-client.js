// A terminal's end of ttyd's protocol, with the flow control of its web page: node bench/ttyd-client.js PORT
import { spawnSync } from 'node:child_process';
import WebSocket from 'ws';

const [INPUT, OUTPUT, PAUSE, RESUME] = ['0', '0', '2', '3'];
/** Bytes that wait for the terminal. */
const WATER = { high: 1_000_000, low: 400_000 };

const { stdin, stdout } = process;
const socket = new WebSocket(`ws://127.0.0.1:${process.argv[2]}/ws`, 'tty');
const send = (...parts) => socket.send(Buffer.concat(parts.map((part) => Buffer.from(part))));
let [waiting, paused] = [0, false];

socket.on('open', () => {
  stdin.setRawMode(true);
  // Node blocks on a full terminal. A page reads on, and asks for a pause.
  stdout._handle.setBlocking(false);
  spawnSync('stty', ['-opost'], { stdio: 'inherit' });
  send(JSON.stringify({ AuthToken: '', columns: stdout.columns, rows: stdout.rows }));
  stdin.on('data', (keys) => send(INPUT, keys));
});
socket.on('message', (message) => {
  if (message.toString('latin1', 0, 1) !== OUTPUT) return;
  waiting += message.length;
  if (!paused && (paused = waiting > WATER.high)) send(PAUSE);
  stdout.write(message.subarray(1), () => {
    waiting -= message.length;
    if (paused && !(paused = waiting > WATER.low)) send(RESUME);
  });
});
socket.on('close', () => process.exit());
