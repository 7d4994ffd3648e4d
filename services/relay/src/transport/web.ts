import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono, type Context } from 'hono';
import { compress } from 'hono/compress';

/** The web app: its files, and its one page for every path that is not a file. */
export function webRoutes(directory: string, base: string): Hono {
  const cache =
    (policy: string) =>
    async (http: Context, next: () => Promise<void>): Promise<void> => {
      http.header('cache-control', policy);
      await next();
    };
  // The build's addresses are relative, and the page is served at every depth.
  const page = async (http: Context): Promise<Response> =>
    http.html((await readFile(join(directory, 'index.html'), 'utf8')).replaceAll('="./', `="${base}/`));
  return new Hono()
    .use(compress())
    .get('/assets/*', cache('public, max-age=31536000, immutable'), serveStatic({ root: directory }), (http) =>
      http.text('Not found', 404, { 'cache-control': 'no-store' }),
    )
    .use(cache('no-cache'))
    .on('GET', ['/', '/index.html'], page)
    .get('*', serveStatic({ root: directory }), page);
}
