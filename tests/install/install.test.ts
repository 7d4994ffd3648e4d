import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Machine, ROOT } from '../support/machine.ts';

/** An install from git fetches every build tool, and builds. */
const TIMEOUT = 600_000;

const directory = mkdtempSync(join(tmpdir(), 'ptyline-install-'));
const source = join(directory, 'source');
/** `npm test` tells its children which project they are in. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_local_prefix)|NODE_ENV$|GIT_)/.test(name),
    ),
  ),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};
const run = async (cwd, program, ...args) => (await promisify(execFile)(program, args, { cwd, env })).stdout;

// Everything is built from a copy, since other tests are using the checkout's dist/.
beforeAll(async () => {
  const files = (await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, file), join(source, file));
  await run(source, 'git', 'init', '--quiet');
  await run(source, 'git', 'add', '--all');
  await run(
    source,
    'git',
    '-c',
    'user.name=tester',
    '-c',
    'user.email=tester@example.com',
    '-c',
    'commit.gpgsign=false',
    'commit',
    '--quiet',
    '--no-verify',
    '-m',
    'Source',
  );
});
afterAll(() => rmSync(directory, { recursive: true, force: true }));

async function works(bin) {
  const machine = Object.assign(new Machine(), { bin });
  onTestFinished(() => machine.close());
  const { url } = (await machine.service(['up', '--port', '0'])).ready;
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(page)[1], url));
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);

  await machine.ok(['start', '-s', 'installed', '--', 'sh', '-c', 'echo $((6 * 7)); cat']);
  await machine.terminal(['attach', 'installed']).shows('42');
  expect(await machine.json(['audit', 'verify'])).toMatchObject({ ok: true });
  expect(statSync(join(machine.home, 'relay')).mode & 0o777).toBe(0o700);
}

test(
  'the tarball from npm pack installs globally and works, with no install scripts',
  async () => {
    await run(source, 'npm', 'ci', '--include=dev', '--ignore-scripts');
    const tarball = (await run(source, 'npm', 'pack', '--silent', '--pack-destination', directory)).trim();
    const prefix = join(directory, 'global');
    await run(
      directory,
      'npm',
      'install',
      '--global',
      '--ignore-scripts',
      '--prefix',
      prefix,
      join(directory, tarball),
    );
    for (const built of ['node_modules', 'dist']) rmSync(join(source, built), { recursive: true });
    expect(
      readdirSync(join(prefix, 'lib/node_modules/ptyline'))
        .filter((name) => !/^[A-Z]/.test(name))
        .sort(),
    ).toEqual(['bin', 'dist', 'node_modules', 'package.json']);
    await works(join(prefix, 'bin/ptyline'));
  },
  TIMEOUT,
);

test(
  'a git URL installs into a project and works',
  async () => {
    const project = join(directory, 'project');
    mkdirSync(project);
    writeFileSync(join(project, 'package.json'), '{}');
    await run(project, 'npm', 'install', `git+${pathToFileURL(source)}`);
    await works(join(project, 'node_modules/.bin/ptyline'));
  },
  TIMEOUT,
);
