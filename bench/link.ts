import { once } from 'node:events';
import { createConnection, createServer, type AddressInfo } from 'node:net';

const SLICE = 4096;

/** A loopback link to `port` that carries `rate` bytes a second towards the client. */
export async function slowLink(port: number, rate: number): Promise<{ port: number; close(): void }> {
  const server = createServer({ noDelay: true }, (client) => {
    let readyAt = 0;
    const far = createConnection({
      port,
      host: '127.0.0.1',
      noDelay: true,
      onread: {
        buffer: Buffer.alloc(SLICE),
        callback(length, buffer) {
          client.write(Buffer.from(buffer.subarray(0, length)));
          const now = performance.now();
          readyAt = Math.max(readyAt, now - 10) + (1000 * length) / rate;
          if (readyAt > now) setTimeout(() => far.resume(), readyAt - now);
          return readyAt <= now;
        },
      },
    });
    client.pipe(far);
    for (const socket of [client, far])
      socket.on('error', () => undefined).on('close', () => (client.destroy(), far.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
