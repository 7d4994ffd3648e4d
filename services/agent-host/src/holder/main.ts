/** A holder's entry point. It runs in its session's directory, and gets everything else over its socket. */
import { closeSync, rmSync, writeSync } from 'node:fs';
import { createServer } from 'node:net';
import { Holder } from './holder.ts';
import { HOLDER_SOCKET } from './protocol.ts';

/** If the host dies before it sends `start`, nothing else would end this process. */
const START_TIMEOUT = 30_000;
const READY_FD = 3;

function finish(): never {
  rmSync(HOLDER_SOCKET, { force: true });
  process.exit(0);
}

const holder = new Holder(finish);
setTimeout(() => holder.started || finish(), START_TIMEOUT);
createServer((socket) => holder.accept(socket)).listen(HOLDER_SOCKET, () => {
  writeSync(READY_FD, 'ready');
  closeSync(READY_FD);
});
