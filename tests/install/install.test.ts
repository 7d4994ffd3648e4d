import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Machine, ROOT, seedDatabase } from '../support/stack.ts';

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

test('the lockfile suits npm 10 too, and names no registry', async () => {
  // npm 11 installs past an optional peer of the wrong version, where npm 10 refuses. Both list it as a problem.
  const listing = run(source, 'npm', 'ls', '--package-lock-only', '--all', '--offline', '--parseable');
  expect(
    await listing.then(
      () => '',
      ({ message }) => message,
    ),
  ).toBe('');
  const { packages } = JSON.parse(readFileSync(join(source, 'package-lock.json'), 'utf8'));
  const located = Object.keys(packages).filter((path) => packages[path].resolved && !packages[path].link);
  expect(located, 'mend with: npm install --package-lock-only --omit-lockfile-registry-resolved').toEqual([]);
});

async function works(bin, { seeded = false } = {}) {
  const machine = Object.assign(new Machine(), { bin });
  onTestFinished(() => machine.close());
  if (seeded) seedDatabase(machine);
  const { url } = (await machine.service(['up', '--port', '0'])).ready;
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/src="([^"]+\.js)"/.exec(page)[1], url));
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);

  await machine.ok(['start', '-s', 'installed', '--', 'sh', '-c', 'echo $((6 * 7)); cat']);
  await machine.terminal(['attach', 'installed']).shows('42');
  expect(await machine.json(['audit', 'verify'])).toMatchObject({ ok: true });
  expect(statSync(join(machine.home, 'relay')).mode & 0o777).toBe(0o700);
  return { url, token: (await machine.json(['token', 'create'])).token, socket: join(machine.home, 'host.sock') };
}

/** With no types but the package's own. Each expected error would itself be one if a type were `any`. */
const PROGRAM = `
import { connect, PtylineError, type Session } from 'ptyline';
import { connect as same } from 'ptyline/client';

export async function use({ url, token, socket }: Record<'url' | 'token' | 'socket', string>) {
  const [client, local] = [await connect({ url, token }), await same({ socket })];
  let heard = (_session: Session): void => {};
  const renamed = new Promise<Session>((resolve) => (heard = resolve));
  await client.on('session.changed', (session) => session.name === 'typed' && heard(session));
  await local.insist('session.rename', { session: 'installed', name: 'typed' });
  const { name } = await renamed;
  const { lines } = await client.call('session.view', { session: name });
  const code = await client.call('session.status', { session: 'none' }).catch((error: unknown) => error instanceof PtylineError && error.code);
  client.close();
  local.close();
  return [client.actor.kind, name, lines[0], code];
}

export async function misuse(client: Awaited<ReturnType<typeof connect>>) {
  // @ts-expect-error There is no such method.
  await client.call('session.nothing', {});
  // @ts-expect-error The command is missing.
  await client.call('run.exec', { session: 'typed' });
  // @ts-expect-error An exit code may be unknown.
  return (await client.call('run.exec', { session: 'typed', command: 'true' })).exitCode.toFixed();
}
`;

/** `project` is a directory from which the installed package resolves. */
async function exportsClient(project, target) {
  writeFileSync(join(project, 'program.mts'), PROGRAM);
  const compilerOptions = { strict: true, module: 'nodenext', lib: ['es2022', 'webworker'], types: [] };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }));
  expect(await run(project, join(ROOT, 'node_modules/.bin/tsc')).catch(({ stdout }) => stdout)).toBe('');
  const script = "console.log(JSON.stringify(await (await import('./program.mjs')).use(JSON.parse(process.argv[1]))))";
  const printed = await run(project, process.execPath, '--input-type=module', '-e', script, JSON.stringify(target));
  expect(JSON.parse(printed)).toEqual(['user', 'typed', '42', 'not_found']);
}

test(
  'the tarball from npm pack installs globally with no install scripts, works, and exports a typed client',
  async () => {
    // The checkout's build is packed. The install from git shows that packing builds.
    cpSync(join(ROOT, 'dist'), join(source, 'dist'), { recursive: true });
    const tarball = (
      await run(source, 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', directory)
    ).trim();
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
    rmSync(join(source, 'dist'), { recursive: true });
    expect(
      readdirSync(join(prefix, 'lib/node_modules/ptyline'))
        .filter((name) => !/^[A-Z]/.test(name))
        .sort(),
    ).toEqual(['bin', 'dist', 'node_modules', 'package.json']);
    await exportsClient(join(prefix, 'lib'), await works(join(prefix, 'bin/ptyline')));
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
    await works(join(project, 'node_modules/.bin/ptyline'), { seeded: true });
  },
  TIMEOUT,
);
