import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import type { Relay } from '../../relay.ts';
import { serveFile } from './saving.ts';
import { serveStep } from './steps.ts';

/** Under `/api/v1`: the routes that carry a transfer's bytes. */
export function transferRoutes(relay: Relay): Hono<{ Bindings: HttpBindings }> {
  return new Hono<{ Bindings: HttpBindings }>()
    .post('/transfers/:transfer', (http) => serveStep(relay, http))
    .get('/places/:place/file', (http) => serveFile(relay, http));
}
