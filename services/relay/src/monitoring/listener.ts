import { createServer } from 'node:http';
import { toPtylineError } from '@ptyline/protocol';
import type { Relay } from '../relay.ts';
import { takePort } from '../transport/port.ts';

/** Metrics have a port of their own, so that no proxy in front of the relay can publish them. Returns the way to stop. */
export async function serveMetrics(relay: Relay): Promise<() => void> {
  const { metrics: place } = relay.settings;
  if (!place) return () => undefined;
  const metrics = (await import('./metrics.ts')).measure(relay);
  const server = createServer(({ url }, response) => {
    if (url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end('Metrics are at /metrics.\n');
    metrics.scrape().then(
      (text) => response.writeHead(200, { 'content-type': metrics.contentType }).end(text),
      (error: unknown) => response.writeHead(500).end(`${toPtylineError(error).message}\n`),
    );
  });
  await takePort(server, place.port, place.listen, 'Choose another with PTYLINE_METRICS_PORT.');
  return () => server.close().closeAllConnections();
}
