import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { compress } from 'hono/compress';

/** The web app: its files, and its one page for every path that is not a file. */
export function webRoutes(directory: string): Hono {
  const cache =
    (policy: string) =>
    async (http: { header(name: string, value: string): void }, next: () => Promise<void>): Promise<void> => {
      http.header('cache-control', policy);
      await next();
    };
  return new Hono()
    .use(compress())
    .get('/assets/*', cache('public, max-age=31536000, immutable'), serveStatic({ root: directory }), (http) =>
      http.text('Not found', 404, { 'cache-control': 'no-store' }),
    )
    .get(
      '*',
      cache('no-cache'),
      serveStatic({ root: directory }),
      serveStatic({ root: directory, path: 'index.html' }),
    );
}
