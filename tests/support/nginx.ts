import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { waitFor } from './machine.ts';
import { freePort } from './postgres.ts';

/**
 * A real nginx in front of a stack's relay, which buffers as it does by default and closes with the stack. Behind
 * `/silent` is a server that never answers, so a request for that ends when the read time-out has passed.
 */
export async function startNginx(stack, readTimeout, more = '') {
  const silent = createServer().listen(0, '127.0.0.1');
  stack.onClose(() => silent.close().closeAllConnections());
  await once(silent, 'listening');

  const [directory, port] = [mkdtempSync(join(stack.directory, 'nginx-')), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(directory, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
    http {
      access_log off; ${temporary.join(' ')}
      map $http_upgrade $onward { default upgrade; '' close; }
      server {
        listen 127.0.0.1:${port};
        proxy_read_timeout ${readTimeout}; ${more}
        proxy_http_version 1.1;
        proxy_set_header Host $http_host;
        proxy_set_header Upgrade $http_upgrade;
        proxy_set_header Connection $onward;
        location / { proxy_pass ${stack.url}; }
        location /silent { proxy_pass http://127.0.0.1:${silent.address().port}; }
      }
    }`,
  );
  const nginx = spawn('nginx', ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}${delimiter}/usr/sbin` },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  nginx.stderr.on('data', (chunk) => (log += chunk));
  await once(nginx, 'spawn');
  const ended = once(nginx, 'close');
  stack.onClose(() => (nginx.kill('SIGKILL'), ended));

  const url = `http://127.0.0.1:${port}`;
  await waitFor(
    () => `nginx to answer: ${log}`,
    () =>
      fetch(`${url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
  );
  return url;
}
