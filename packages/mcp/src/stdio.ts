import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { createServer } from './server.ts';
import type { Call } from './tool.ts';

/** Serves this process's stdin and stdout, until the client closes its end. */
export function serveOnStdio(call: Call, onerror: (error: Error) => void): Promise<void> {
  const transport = new StdioServerTransport();
  serveStdio(() => createServer(call), { transport, onerror });
  const { onclose } = transport;
  return new Promise((resolve) => (transport.onclose = () => resolve(onclose?.())));
}
