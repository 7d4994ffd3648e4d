import { createMcpHandler, type Server } from '@modelcontextprotocol/server';
import { LIMITS, newId } from '@ptyline/protocol';
import { createServer } from './server.ts';
import type { Call } from './tool.ts';

const CLIENT_LABEL = 'mcp-session-id';

export type HttpHandler = (request: Request, agentId: string, call: Call) => Promise<Response>;

/** Carries a cancellation to every relay node, this one included. */
export interface Cancellations {
  publish(request: string): void;
  subscribe(cancel: (request: string) => void): void;
}

/** Streamable HTTP. Each request stands alone, so any relay node can answer it. `keepAliveMs` paces SSE comments. */
export function createHttpHandler(keepAliveMs: number, cancellations: Cancellations): HttpHandler {
  /** Before the 2026 protocol a client cancels with a request of its own, which has to find the one that waits. */
  const waiting = new Map<string, Server>();
  cancellations.subscribe((key) => void waiting.get(key)?.close());

  return async (request, agentId, call) => {
    // Two clients of one agent use the same request ids. This label tells them apart, and nothing else depends on it.
    const label = request.headers.get(CLIENT_LABEL);
    const keyOf = (id: unknown): string => JSON.stringify([agentId, label, id]);
    let legacy = false;
    const handler = createMcpHandler(
      ({ era }) => {
        legacy = era === 'legacy';
        const keys: string[] = [];
        const server: Server = createServer(call, (id) => {
          keys.push(keyOf(id));
          waiting.set(keyOf(id), server);
        });
        server.onclose = () => keys.forEach((key) => waiting.get(key) === server && waiting.delete(key));
        server.setNotificationHandler('notifications/cancelled', ({ params }) =>
          cancellations.publish(keyOf(params.requestId)),
        );
        return server;
      },
      { responseMode: 'sse', keepAliveMs, maxRequestBodySize: LIMITS.clientMessage },
    );
    const response = await handler.fetch(request);
    if (legacy && label === null) response.headers.set(CLIENT_LABEL, newId('m'));
    return response;
  };
}
