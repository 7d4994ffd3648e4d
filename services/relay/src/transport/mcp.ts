import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { Relay } from '../relay.ts';

/** `/mcp` and the agent guide. */
export function mcpRoutes(_relay: Relay): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>();
}
