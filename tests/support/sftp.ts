import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { SftpDisk } from '@ptyline/files';
import { PtylineError } from '@ptyline/protocol';

const SFTP_SERVER =
  ['/usr/lib/openssh', '/usr/libexec/openssh', '/usr/libexec', '/usr/lib/ssh']
    .map((directory) => `${directory}/sftp-server`)
    .find(existsSync) ?? 'sftp-server';

export interface SftpOptions {
  offLimits?: string[];
  /** Each is given a packet without its length, and gives what goes in its place. */
  request?(packet: Buffer): Buffer;
  answer?(packet: Buffer): Buffer;
}

function rewriting(change = (packet: Buffer) => packet): PassThrough {
  let rest = Buffer.alloc(0);
  return new PassThrough({
    transform(chunk, _, done) {
      rest = Buffer.concat([rest, chunk]);
      while (rest.length >= 4 && rest.length >= 4 + rest.readUInt32BE()) {
        const end = 4 + rest.readUInt32BE();
        this.push(sized(change(rest.subarray(4, end))));
        rest = rest.subarray(end);
      }
      done();
    },
  });
}

export function sized(bytes: Buffer | string): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(bytes));
  return Buffer.concat([length, Buffer.from(bytes)]);
}

/** OpenSSH's sftp-server over pipes, or with rewritten packets a server that behaves otherwise. */
export async function sftpDisk(home: string, { offLimits, request, answer }: SftpOptions = {}) {
  const child = spawn(SFTP_SERVER, ['-d', home], { stdio: ['pipe', 'pipe', 'inherit'] });
  const output = request ? rewriting(request) : child.stdin;
  if (request) output.pipe(child.stdin).on('error', () => undefined);
  const pipe = {
    name: 'server',
    input: answer ? child.stdout.pipe(rewriting(answer)) : child.stdout,
    output,
    whyEnded: async () => new PtylineError('ssh_failed', 'The connection was cut.'),
    close: () => void child.kill('SIGKILL'),
  };
  return Object.assign(await SftpDisk.open(pipe, { offLimits }), { cut: pipe.close, pid: child.pid });
}

/** Like a small appliance: no extensions, reads of 1000 bytes at most, and the draft's order for a symlink. */
export const PLAIN_SERVER: SftpOptions = {
  answer: (packet) => (packet[0] === 2 ? packet.subarray(0, 5) : packet),
  request(packet) {
    const last = packet.length - 4;
    if (packet[0] === 5) packet.writeUInt32BE(Math.min(1000, packet.readUInt32BE(last)), last);
    if (packet[0] !== 20) return packet;
    const second = 9 + packet.readUInt32BE(5);
    return Buffer.concat([packet.subarray(0, 5), packet.subarray(second), packet.subarray(5, second)]);
  },
};
