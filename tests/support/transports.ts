import { PtylineError } from '@ptyline/protocol';
import { overHttp } from './mcp.ts';
import { Proxy } from './proxy.ts';
import { rest } from './wire.ts';

async function socket(stack, url, token, transport) {
  const client = await stack.client(token, url);
  if (client.state.transport !== transport) throw new Error(`It connected by ${client.state.transport}.`);
  return (method, input, options) => client.call(method, input, options);
}

async function mcp(stack, url, token, era) {
  const { result } = await overHttp(stack, url, token, era);
  return async (method, input, { key, progress, signal } = {}) => {
    const answer = await result('call', { method, input, idempotencyKey: key }, { onprogress: progress, signal });
    const { error, result: output } = answer.structuredContent;
    if (answer.isError) throw PtylineError.from(error);
    return output;
  };
}

/** The ways to a relay. Each connects, and gives `call(method, input, {key, progress, signal})`. */
export const TRANSPORTS = {
  WebSocket: (stack, url, token) => socket(stack, url, token, 'websocket'),
  REST:
    async (_stack, url, token) =>
    (method, input, { key, signal } = {}) =>
      rest(url, method, input, { token, signal, headers: key && { 'idempotency-key': key } }),
  async SSE(stack, url, token) {
    const proxy = Object.assign(await Proxy.to(url, stack), { upgrades: 'refused' });
    return socket(stack, proxy.url, token, 'http');
  },
  MCP: (stack, url, token) => mcp(stack, url, token, 'modern'),
  'MCP before 2026': (stack, url, token) => mcp(stack, url, token, 'legacy'),
};
