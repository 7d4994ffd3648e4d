import { once } from 'node:events';
import type { Server } from 'node:net';
import { PtylineError } from '@ptyline/protocol';

/** `ifTaken` says how to choose another port. */
export async function takePort(server: Server, port: number, address: string, ifTaken: string): Promise<void> {
  await once(server.listen(port, address), 'listening').catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE')
      throw new PtylineError('conflict', `Port ${port} on ${address} is already in use. ${ifTaken}`);
    throw new PtylineError(
      'invalid_input',
      `Cannot listen on ${address} port ${port}: ${error.code === 'EACCES' ? 'permission denied. Choose a port from 1024 up' : 'this machine has no such address'}.`,
    );
  });
}
