import type { HttpBindings } from '@hono/node-server';
import type { Call, HttpHandler } from '@ptyline/mcp';
import { isAuthError, PtylineError } from '@ptyline/protocol';
import { Hono } from 'hono';
import { topic } from '../cluster/topic.ts';
import type { Relay } from '../relay.ts';
import { arrivalOf, type Http } from './arrival.ts';

const CANCELLED = topic<string>('mcp.cancelled');

/** `/mcp` and the agent guide. The SDK is loaded by the first request for either. */
export function mcpRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  let handler: HttpHandler | undefined;
  return new Hono<{ Bindings: HttpBindings }>()
    .get('/api/agent/skill.md', async (http) => {
      const { guide } = await import('@ptyline/mcp');
      return http.body(guide(relay.url), 200, {
        'content-type': 'text/markdown; charset=utf-8',
        'cache-control': 'no-cache',
      });
    })
    .all('/mcp', async (http) => {
      // A tool may take many calls, and each is authenticated, so that a revocation stops it.
      const call = (async (method, input, options) =>
        relay.dispatcher.call({ ...options, method, input, age: 0 }, await arrivalOf(relay, http))) as Call;
      const agent = await agentOf(http, call).catch((error: unknown) => {
        if (isAuthError(error)) http.header('www-authenticate', 'Bearer realm="ptyline"');
        throw error;
      });
      const { createHttpHandler } = await import('@ptyline/mcp');
      handler ??= createHttpHandler(relay.settings.heartbeat, {
        publish: (request) => relay.cluster.publish(CANCELLED, request),
        subscribe: (cancel) => relay.cluster.on(CANCELLED, cancel),
      });
      return handler(http.req.raw, agent, call);
    });
}

/** The id of the agent whose bearer token the request has. A cookie never counts. */
async function agentOf(http: Http, call: Call): Promise<string> {
  const needed = 'MCP needs "Authorization: Bearer" with the token of an agent, from: ptyline agent create';
  if (!/^Bearer\s+\S/i.test(http.req.header('authorization') ?? '')) throw new PtylineError('unauthenticated', needed);
  const { id, name, kind } = await call('auth.whoami', {});
  if (kind !== 'agent') throw new PtylineError('forbidden', `This token is ${name}'s own. ${needed}`);
  return id;
}
