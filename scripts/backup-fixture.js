// Saves a small relay as tests/review/fixtures/MIGRATION, which every later release must restore. Build first.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const bin = join(root, 'bin/ptyline.js');
const migrations = readdirSync(join(root, 'migrations')).filter((name) => name.endsWith('.sql'));
const target = join(root, 'tests/review/fixtures', basename(migrations.sort().at(-1), '.sql'));

const home = mkdtempSync(join(tmpdir(), 'ptyline-fixture-'));
const env = { PATH: process.env.PATH, LANG: 'C.UTF-8', HOME: home, PTYLINE_OWNER: 'owner' };
writeFileSync(join(home, '.bashrc'), "PS1='$ '\n");
const options = { cwd: home, env, maxBuffer: Infinity, stdio: ['ignore', 'pipe', 'inherit'] };
const ptyline = (...args) => execFileSync(process.execPath, [bin, ...args], options);
const json = (...args) => JSON.parse(ptyline('--json', ...args));

const services = [];
async function serve(...args) {
  const service = spawn(process.execPath, [bin, '--json', ...args], options);
  services.unshift({ service, ended: once(service, 'exit') });
  for await (const line of createInterface(service.stdout)) return JSON.parse(line);
  throw new Error(`ptyline ${args[0]} did not start.`);
}

function record() {
  ptyline('start', '-s', 'deploy', '--workspace', 'ops', '--cwd', '/', '--', 'bash');
  try {
    const exec = (command) => ptyline('exec', 'deploy', '--', command);
    exec(String.raw`printf '\e[32mcafé\e[0m 日本 \377\n'; echo acme_$((1111 * 1111))`);
    ptyline('resize', '-s', 'deploy', '100', '30');
    // Enough for a second keyframe.
    exec('yes "$(printf "a line of the build log%0200d" 0 | sed "s/0/\\x1b[m/g")" | head -n 2000');
    ptyline('recording', 'pause', 'deploy');
    exec('echo off the record');
    ptyline('recording', 'resume', 'deploy');
    exec('echo a leaked-password');
    ptyline('write', '-s', 'deploy', '-e', 'ls /nowhere\\r');
    ptyline('wait', '-s', 'deploy', '--text', 'No such file');
    exec('echo done');
  } finally {
    ptyline('stop', 'deploy');
  }
}

try {
  const { url } = await serve('relay', '--port', '0');
  await serve('host', '--url', url, '--code', json('host', 'enroll', '--name', 'box').code);
  ptyline('workspace', 'create', 'ops');
  ptyline('workspace', 'allow-host', 'ops', 'box');
  ptyline('workspace', 'recording', 'ops', '--mask', 'acme_[0-9]+');
  record();
  ptyline('notes', 'append', '--workspace', 'ops', 'Rolled back to café 日本');
  ptyline('erase', 'deploy', '--text', 'leaked-password');

  const expected = {
    sha256: createHash('sha256')
      .update(ptyline('export', 'deploy', '--format', 'raw'))
      .digest('hex'),
    commands: json('commands', 'deploy').map(({ command, exitCode, actor }) => ({ command, exitCode, actor })),
    notes: json('call', 'notes.read', '{"workspace":"ops"}').text,
    pushKey: json('call', 'notification.key').key,
    head: json('audit', 'verify').head,
  };
  mkdirSync(target, { recursive: true });
  ptyline('backup', join(target, 'backup.gz'));
  copyFileSync(join(home, '.ptyline/relay/keyring.json'), join(target, 'keyring.json'));
  writeFileSync(join(target, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
  console.log(`Wrote ${target}`);
} finally {
  for (const { service, ended } of services) await (service.kill(), ended);
  rmSync(home, { recursive: true, force: true });
}
