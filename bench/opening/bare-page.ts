import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { WebSocketServer } from 'ws';

const SCRIPT = `
import { Terminal } from '@xterm/xterm';
const terminal = new Terminal();
terminal.open(document.body);
new WebSocket('ws://' + location.host).onmessage = ({ data }) => terminal.write(data);
`;

/** The least that a web terminal can be: xterm.js, and a socket that sends a prompt to whoever opens it. */
export async function barePage(prompt: string): Promise<{ port: number; close(): void }> {
  const [script] = buildSync({
    stdin: { contents: SCRIPT, resolveDir: 'clients/web' },
    bundle: true,
    minify: true,
    write: false,
  }).outputFiles;
  const [page, code] = [gzipSync('<!doctype html><body><script src="/a.js"></script>'), gzipSync(script?.text ?? '')];
  const server = createServer(({ url }, response) => {
    const [type, body] = url === '/a.js' ? ['text/javascript', code] : ['text/html', page];
    response.writeHead(200, { 'content-type': `${type}; charset=utf-8`, 'content-encoding': 'gzip' }).end(body);
  });
  new WebSocketServer({ server }).on('connection', (socket) => socket.send(prompt));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as AddressInfo).port, close: () => server.close() };
}
