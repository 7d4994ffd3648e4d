import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { newId, unknownKeyIn } from '@ptyline/protocol';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { Ssh } from '../../services/agent-host/src/ssh/ssh.ts';
import { isRunning, waitFor } from '../support/machine.ts';
import { PASSPHRASE, PASSWORD, SshWorld, USER } from '../support/sshd.ts';
import { TestTerminal } from '../support/terminal.ts';

const world = new SshWorld();
// Too long for a socket, and nothing that a shell or ssh would take as it is.
const directory = join(world.directory, `state of %h's $(host) ${'deep'.repeat(20)}`);
const options = { directory, env: { PATH: process.env.PATH, SHELL: '/bin/sh' }, config: world.config, idle: 60 };
const ssh = new Ssh(options);
let keyed, guarded;

beforeAll(async () => ([keyed, guarded] = [await world.server(), await world.server({ login: 'password' })]));
afterEach(() => (vi.unstubAllEnvs(), world.configure()));
afterAll(async () => (ssh.close(), await world.close()));

const unset = { revision: 0, jump: null, identity: null, secret: null };
const dialTo = ({ port }, more) => ({
  id: newId('p'),
  name: 'db',
  target: '127.0.0.1',
  user: USER,
  port,
  ...unset,
  ...more,
});
const password = (text = PASSWORD) => ({ secret: { kind: 'password', text } });
const refusal = (attempt) =>
  attempt.then(
    () => expect.unreachable('It succeeded.'),
    (error) => error,
  );
const says = async (dial, text, using = ssh) => expect((await refusal(using.connect(dial))).message).toContain(text);

async function output(dial, command, using = ssh) {
  const { file, args, env, done } = await using.prepare(dial, { shared: true });
  return (await promisify(execFile)(file, [...args, command], { env }).finally(done)).stdout;
}

async function masterOf(dial) {
  const { file, args, env, done } = await ssh.prepare(dial, { shared: true, options: ['-O', 'check'] });
  return Number(/pid=(\d+)/.exec((await promisify(execFile)(file, args, { env }).finally(done)).stderr)[1]);
}

test('callers share one login, whatever the config would run or forward, and a dead or hung master is replaced', async () => {
  const marker = join(world.directory, 'ran');
  world.configure(
    ...['RemoteCommand false', 'RequestTTY force', 'PermitLocalCommand yes', `LocalCommand touch ${marker}`],
    ...['ControlMaster auto', `ControlPath ${marker}`, 'ExitOnForwardFailure yes', 'BatchMode yes', 'LogLevel QUIET'],
    `LocalForward 127.0.0.1:${keyed.port} 127.0.0.1:${keyed.port}`,
  );
  const [dial, before] = [dialTo(keyed), keyed.logins];
  expect(await Promise.all([1, 2, 3].map((n) => output(dial, `echo ${n}`)))).toEqual(['1\n', '2\n', '3\n']);
  expect([keyed.logins - before, existsSync(marker)]).toEqual([1, false]);

  // As on a busy host: this login returns only once its master has ended for want of use.
  const slow = join(world.directory, 'slow');
  const stall = `case $* in *ControlPersist=*) while [ -S ${slow}/*-* ]; do sleep 0.1; done; esac`;
  mkdirSync(slow);
  writeFileSync(join(slow, 'ssh'), `#!/bin/sh\nPATH=\${PATH#*:}\nssh "$@" || exit\n${stall}\n`, { mode: 0o755 });
  const env = { ...options.env, PATH: `${slow}:${options.env.PATH}` };
  const late = output(dialTo(keyed), 'echo late', new Ssh({ ...options, env, directory: slow, idle: 1 })).catch(String);

  for (const signal of ['SIGKILL', 'SIGSTOP']) {
    const pid = await masterOf(dial);
    process.kill(pid, signal);
    expect(await output(dial, 'echo again')).toBe('again\n');
    await waitFor('the old master to end', () => !isRunning(pid));
  }
  const edited = await masterOf(dial);
  await ssh.connect({ ...dial, revision: 1 });
  await waitFor('the master of the old settings to end', () => !isRunning(edited));
  expect(await late).toBe('late\n');
});

test('a password is tried once, on the server alone, and shows in no process or file', async () => {
  const dial = dialTo(guarded, { ...password(), jump: keyed.address });
  expect(await output(dial, 'echo in')).toBe('in\n');
  const pid = await masterOf(dial);
  const files = readdirSync(directory, { withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of [
    `/proc/${pid}/cmdline`,
    `/proc/${pid}/environ`,
    ...files.map(({ name }) => join(directory, name)),
  ])
    expect(readFileSync(path, 'utf8')).not.toContain('battery');

  const wrong = dialTo(guarded, password('wrong'));
  await Promise.all([1, 2].map(() => says(wrong, 'the server refused the stored password')));
  await says(dialTo(guarded), 'asks for a password, and none is stored');
  await says(dialTo(guarded, { secret: { kind: 'passphrase', text: PASSWORD } }), 'none is stored');
  // Both prompts read tester@127.0.0.1's password.
  await says(dialTo(keyed, { ...password(), jump: guarded.address }), 'the jump host asks');
  expect([guarded.logins, guarded.log.match(/^Failed password/gm).length]).toEqual([1, 1]);
});

test('a key opens with its passphrase, or comes from the agent', async () => {
  const behind = await world.server();
  const identity = world.lockedKey;
  writeFileSync(world.config, readFileSync(world.config, 'utf8').replace(world.key, identity));
  const locked = (text) => dialTo(keyed, { identity, secret: text ? { kind: 'passphrase', text } : null });
  expect(await output({ ...locked(PASSPHRASE), port: behind.port, jump: keyed.address }, 'echo in')).toBe('in\n');
  await says(locked('wrong'), `the stored passphrase is wrong for the key ${identity}`);
  await says(locked(), 'no passphrase is stored');

  const env = { ...options.env, SSH_AUTH_SOCK: join(world.directory, 'agent') };
  const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK]);
  try {
    await once(agent.stdout, 'data');
    await promisify(execFile)('ssh-add', [world.key], { env });
    world.configure('IdentitiesOnly no');
    writeFileSync(world.config, readFileSync(world.config, 'utf8').replace(world.key, identity));
    const served = new Ssh({ ...options, env, directory: join(world.directory, 'served') });
    expect(await output(dialTo(keyed), 'echo in', served)).toBe('in\n');
  } finally {
    agent.kill();
  }
});

test('with no config chosen, the one in HOME applies, and so does its certificate', async () => {
  const home = join(world.directory, `a "home" [of] it's`);
  const server = await world.server({ config: ['AuthorizedKeysFile none', `TrustedUserCAKeys ${world.key}.pub`] });
  await promisify(execFile)('ssh-keygen', ['-s', world.key, '-I', 'test', '-n', USER, `${world.key}.pub`]);
  world.configure('Host alias', 'HostName 127.0.0.1', `User ${USER}`, 'IdentityAgent none');
  mkdirSync(join(home, '.ssh'), { recursive: true });
  writeFileSync(join(home, '.ssh/config'), readFileSync(world.config), { mode: 0o600 });
  vi.stubEnv('HOME', home);
  const plain = new Ssh({ ...options, config: null, directory: join(world.directory, 'plain') });
  expect(await output(dialTo(server, { target: 'alias', user: null }), 'echo in', plain)).toBe('in\n');
  rmSync(`${world.key}-cert.pub`);
});

test('in a terminal, a prompt with no stored answer reaches the person, and a first key never does', async () => {
  async function open(dial) {
    const { file, args, env, done } = await ssh.prepare(dial, { tty: true });
    const terminal = new TestTerminal([file, ...args, 'echo "in $((6 * 7))"'], { env, cwd: '/' });
    return { terminal, close: async () => (done(), terminal.close()) };
  }
  await ssh.check(dialTo(guarded), { tty: true });
  const asked = await open(dialTo(guarded));
  await asked.terminal.shows("tester@127.0.0.1's password:");
  asked.terminal.type(`${PASSWORD}\r`);
  await asked.terminal.shows('in 42');
  expect(asked.terminal.text).not.toContain('battery');
  await asked.close();

  world.configure('UserKnownHostsFile /dev/null');
  const first = await open(dialTo(keyed));
  await first.terminal.shows('Host key verification failed');
  await first.close();
});

test('first keys need trust and changed ones refuse, on a jump host too, though the config checks none', async () => {
  const [jump, server] = [await world.server({ known: false }), await world.server({ known: false })];
  const careless = ['StrictHostKeyChecking no', 'NoHostAuthenticationForLocalhost yes', 'FingerprintHash md5'];
  const gate = ['Host gate', 'HostName 127.0.0.1', `Port ${jump.port}`, `User ${USER}`, 'UserKnownHostsFile /dev/null'];
  world.configure(...careless, ...gate);
  const dial = dialTo(server, { jump: 'gate' });
  expect((await refusal(ssh.trust(dial, server.fingerprint))).code).toBe('conflict');
  for (const { fingerprint } of [jump, server]) {
    expect(unknownKeyIn(await refusal(ssh.connect(dial)))).toMatchObject({ profile: dial.id, fingerprint });
    expect(await ssh.trust(dial, fingerprint)).toBe(true);
  }
  expect([server.logins, await ssh.trust(dial, server.fingerprint)]).toEqual([0, false]);
  expect(await output(dial, 'echo in')).toBe('in\n');
  world.configure(...careless, ...gate, 'Host inner', 'HostName 127.0.0.1', 'ProxyJump %r@gate');
  await ssh.connect(dialTo(server, { target: 'inner' }));

  const changed = async (attempt, { port }) =>
    expect(await refusal(attempt)).toMatchObject({
      code: 'host_key_changed',
      message: expect.stringContaining(`-R '[127.0.0.1]:${port}'`),
    });
  await server.changeHostKey('ecdsa');
  await changed(ssh.check(dial), server);
  await changed(ssh.trust(dial, server.fingerprint), server);
  await jump.changeHostKey();
  await changed(ssh.check(dial), jump);
  world.configure(...careless, 'Host behind', 'HostName 127.0.0.1', `ProxyCommand ssh -W %h:%p ssh://${keyed.address}`);
  writeFileSync(world.knownHosts, readFileSync(world.knownHosts, 'utf8').replace(keyed.publicKey, jump.publicKey));
  await changed(ssh.check(dialTo(guarded, { target: 'behind' })), keyed);
  writeFileSync(world.knownHosts, readFileSync(world.knownHosts, 'utf8').replace(jump.publicKey, keyed.publicKey));
});

test('each failure names its cause', async () => {
  const stopped = await world.server();
  await stopped.stop();
  await says(dialTo(stopped), `refused the connection on port ${stopped.port}`);
  await says(dialTo(stopped, { jump: keyed.address }), 'the jump host could not reach it');
  await says(dialTo(keyed, { identity: '/no/such key' }), 'no key file /no/such key');
  await says(dialTo(keyed, { user: 'nobody' }), 'the login as nobody@127.0.0.1 was refused');
  await says(dialTo(keyed, { user: 'a;b' }), 'Bad user');
  world.configure('NoSuchOption yes');
  await says(dialTo(keyed), 'line 1: Bad configuration option');
  world.configure(`ProxyJump ${keyed.address.replace('127.0.0.1', 'gate')}`, 'HostName 127.0.0.1', 'Host gate');
  await says(dialTo(guarded), 'go in a circle');

  const silent = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  world.configure('ConnectTimeout 1');
  await says(dialTo(silent.address()), 'timed out').finally(() => silent.close());

  const bin = join(world.directory, 'bin');
  const other = new Ssh({ ...options, env: { PATH: bin }, directory: join(world.directory, 'other') });
  await says(dialTo(keyed), 'no ssh on its PATH', other);
  mkdirSync(bin);
  writeFileSync(join(bin, 'ssh'), '#!/bin/sh\necho OpenSSH_8.2p1 >&2', { mode: 0o755 });
  await says(dialTo(keyed), 'is OpenSSH_8.2. Install OpenSSH 8.7 or later', other);
});
