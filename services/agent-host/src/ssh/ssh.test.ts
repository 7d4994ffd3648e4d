import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { SshDial } from '@ptyline/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { explainSsh } from './explain.ts';
import { listHosts } from './listing.ts';
import { Prompts } from './prompts.ts';

function replies(kind: 'password' | 'passphrase', tty: boolean, ...texts: string[]): unknown[] {
  const unset = { user: null, port: null, jump: null, identity: null };
  const dial: SshDial = { id: 'p', name: 'db', revision: 0, target: 'db', ...unset, secret: { kind, text: 'S' } };
  const prompts = new Prompts({ dial, key: '/key', tty });
  return texts.map((text) => prompts.reply({ asker: '1', hop: false, text }));
}

test('a secret answers only the prompt that it was stored for, once', () => {
  const [passphrase, answer] = ["Enter passphrase for key '/key': ", { answer: 'S' }];
  const fishing = [`(me@db) ${passphrase}`, `(me@db) \n${passphrase}`, '(me@db) Password: '];
  expect(replies('passphrase', false, ...fishing)).toEqual(['stop', 'stop', 'stop']);
  expect(replies('passphrase', false, passphrase.replace('/key', '/other'), passphrase, passphrase)).toEqual([
    'skip',
    answer,
    'skip',
  ]);
  const others = ['(me@db) Verification code: ', '(me@db) One-time password: ', '(me@db) New password: ', passphrase];
  expect(replies('password', true, ...others)).toEqual(others.map(() => 'person'));
  expect(replies('password', false, '(me@db) Password: ', "me@db's password: ")).toEqual([answer, 'stop']);
});

test("an unknown name is told from a command's own errors", () => {
  const unknown = 'ssh: Could not resolve hostname db.example: Name or service not known\r\n';
  expect(explainSsh(unknown)?.message).toContain('the name db.example is unknown');
  expect(explainSsh('cat: x: Permission denied\n/srv/run.sh: line 3: make: command not found\n')).toBeNull();
});

test('a config lists its hosts and those of its includes, and runs nothing', async () => {
  const home = mkdtempSync(join(tmpdir(), 'ssh-config-'));
  vi.stubEnv('HOME', home);
  onTestFinished(() => (vi.unstubAllEnvs(), rmSync(home, { recursive: true })));
  const files = {
    '.ssh/config': [
      '\ufeffInclude conf.d/*.conf "~/my configs/[a-c]?" missing conf.d [z-a]',
      'Host web  web2 # not this',
      '\tHostName web.example',
      '  user=deploy',
      'HOST="quoted" *.example db? !web3 web3',
      '  Port = 2222',
      `Match host x exec "touch ${home}/ran"`,
      '  User nobody',
      '#Host commented',
      'Host web',
      '  User second',
    ].join('\r\n'),
    '.ssh/conf.d/b.conf': 'Include config\nHost b',
    '.ssh/conf.d/a.conf': 'Host a\nInclude inside',
    '.ssh/conf.d/.hidden.conf': 'Host hidden',
    '.ssh/inside': 'HostName a.example',
    'my configs/c1': "Host 'c'",
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  expect((await listHosts(join(home, '.ssh/config'))).map((host) => Object.values(host).join(' ').trim())).toEqual([
    ...['a a.example', 'b', 'c'],
    ...['web web.example deploy', 'web2 web.example deploy', 'quoted   2222'],
  ]);
  expect([existsSync(join(home, 'ran')), await listHosts(join(home, 'none'))]).toEqual([false, []]);
});
