import { once } from 'node:events';
import { createConnection, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Profile {
  name: string;
  /** Bits a second, each way. */
  rate: number;
  /** Milliseconds. */
  roundTrip: number;
}

/** Bytes. About what a TCP connection may send before it first hears back. */
const SLICE = 14_600;

/**
 * A loopback link to `port` whose connections share one rate, and each spend a round trip on being opened. Unlike a
 * browser's own throttling, it treats WebSockets as it does requests.
 */
export async function mobileLink(port: number, { rate, roundTrip }: Profile): Promise<{ port: number; close(): void }> {
  const sockets = new Set<Socket>();
  const direction = (): ((from: Socket, to: Socket, openAt: number) => void) => {
    let freeAt = 0;
    return (from, to, openAt) => {
      let last = Promise.resolve();
      const carry = (bytes: number, arrive: () => void): void => {
        const now = performance.now();
        freeAt = Math.max(freeAt, now) + (8000 * bytes) / rate;
        const at = Math.max(freeAt, openAt) + roundTrip / 2;
        last = last.then(() => sleep(Math.max(0, at - performance.now()))).then(arrive);
      };
      from.on('data', (data: Buffer) => {
        for (let start = 0; start < data.length; start += SLICE) {
          const slice = data.subarray(start, start + SLICE);
          carry(slice.length, () => to.write(slice));
        }
      });
      from.on('error', () => undefined).on('close', () => carry(0, () => to.end()));
      sockets.add(from);
    };
  };
  const [up, down] = [direction(), direction()];
  const server = createServer({ noDelay: true }, (client) => {
    const far = createConnection({ port, host: '127.0.0.1', noDelay: true });
    up(client, far, performance.now() + roundTrip);
    down(far, client, 0);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
