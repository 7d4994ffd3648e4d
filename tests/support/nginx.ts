import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { freePort } from '@ptyline/system';
import { ROOT, waitFor } from './machine.ts';

/** infra/nginx.conf, with the changes that its reader would make. Without `tls` it speaks plain HTTP. */
function example({ port, nodes, base, strip, tls, more, bodyLimit }) {
  const changes = [
    [/server 127\.0\.0\.1:7420(.*)/, nodes.map((url) => `server ${new URL(url).host}$1`).join('\n')],
    ['listen 443 ssl;', `listen 127.0.0.1:${port}${tls ? ' ssl' : ''}; ${more}`],
    [/ssl_certificate .*/, tls ? `ssl_certificate ${tls.cert};` : ''],
    [/ssl_certificate_key .*/, tls ? `ssl_certificate_key ${tls.key};` : ''],
    ['location / {', `location ${base}/ {`],
    ['http://ptyline;', `http://ptyline${strip ? '/' : ''};`],
    ['client_max_body_size 0;', `client_max_body_size ${bodyLimit};`],
    ['/var/log/nginx/ptyline.log', 'inside.log'],
  ];
  return changes.reduce(
    (text, [from, to]) => {
      if (text.split(from).length < 2) throw new Error(`infra/nginx.conf has no ${from}`);
      return text.replace(from, to);
    },
    readFileSync(join(ROOT, 'infra/nginx.conf'), 'utf8'),
  );
}

/**
 * A real nginx with the shipped example, which closes with `machine`. `more` goes into its server block. `log` gives
 * the requests that were `inside` the example's location, or `outside` it.
 */
export async function runNginx(machine, { nodes, base = '', strip = false, tls, more = '', bodyLimit = '0' }) {
  const [directory, port] = [mkdtempSync(join(machine.directory, 'nginx-')), await freePort()];
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  writeFileSync(
    join(directory, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
    http {
      access_log outside.log; ${temporary.join(' ')}
      ${example({ port, nodes, base, strip, tls, more, bodyLimit })}
    }`,
  );
  const nginx = spawn('nginx', ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}${delimiter}/usr/sbin` },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let errors = '';
  nginx.stderr.on('data', (chunk) => (errors += chunk));
  await once(nginx, 'spawn');
  const ended = once(nginx, 'close');
  machine.onClose(() => (nginx.kill('SIGKILL'), ended));
  // It writes this file once it has its port.
  await waitFor(
    () => `nginx to start: ${errors}`,
    () => existsSync(join(directory, 'pid')),
  );
  return {
    pid: nginx.pid,
    url: `${tls ? 'https://localhost' : 'http://127.0.0.1'}:${port}${base}`,
    log: (where) => readFileSync(join(directory, `${where}.log`), 'utf8'),
  };
}

/** A location `/silent` whose server never answers, so a request for it ends when the read time-out has passed. */
export async function timingOutAfter(machine, readTimeout) {
  const silent = createServer().listen(0, '127.0.0.1');
  machine.onClose(() => silent.close().closeAllConnections());
  await once(silent, 'listening');
  return `proxy_read_timeout ${readTimeout};
    location /silent { access_log off; proxy_pass http://127.0.0.1:${silent.address().port}; }`;
}
