import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { PASSWORD, SshWorld, USER } from '../support/sshd.ts';
import { waitFor } from '../support/stack.ts';
import { placesInDatabase, placesInSpool } from '../support/stored.ts';
import { seriousFindings } from '../web/axe.ts';
import { useScene } from '../web/scene.ts';

const world = new SshWorld();
const scene = useScene(world.env);
const ops = { workspace: 'ops', host: 'box' };
afterAll(() => world.close());

const codeOf = (attempt) =>
  attempt.then(
    () => 'ok',
    ({ code }) => code,
  );
const disconnects = (server) => server.log.match(/^Disconnected from user/gm)?.length ?? 0;

test('a profile is added, trusted, edited and ended from the command line, and its password shows nowhere', async () => {
  const { stack, owner } = scene;
  const server = await world.server({ login: 'password', known: false });
  const add = ['ssh', 'add', 'db', `ssh://${server.address}`, '--workspace', 'ops', '--idempotency-key', 'k'];
  expect(await stack.error([...add, `--password=${PASSWORD}`])).toMatchObject({
    exit: 2,
    message: expect.not.stringContaining('battery'),
  });
  const added = await stack.json([...add, '--password'], { input: `${PASSWORD}\r\n` });
  expect(added).toMatchObject({ host: 'box', target: '127.0.0.1', user: USER, port: server.port, secret: 'password' });
  const profile = { profile: 'db' };
  await expect(owner.call('ssh.test', profile)).rejects.toThrow(`ptyline ssh trust db ${server.fingerprint}`);
  const terminal = stack.terminal(['ssh', 'test', 'db'], { cols: 200 });
  await terminal.shows(/SHA256:[^]*Trust it\?/);
  terminal.type('yes\r');
  await terminal.shows('box logged in to db');
  expect(readFileSync(world.knownHosts, 'utf8')).toContain(server.publicKey);
  expect(await placesInDatabase(stack, 'battery')).toEqual(['ssh_profiles.secret']);
  expect(placesInSpool(stack, 'battery')).toEqual([]);
  expect(stack.relay.stderr + stack.host.stderr).not.toContain('battery');

  expect(await owner.call('ssh.edit', { ...profile, name: 'DB' })).toMatchObject({ secret: 'password' });
  await waitFor('the edit to end the connection', () => disconnects(server) === 1);
  await owner.call('ssh.test', profile);
  await owner.call('workspace.denyHost', ops);
  await waitFor('closing the host to end the connection', () => disconnects(server) === 2);
  expect(await codeOf(owner.call('ssh.test', profile))).toBe('forbidden');
  await owner.call('workspace.allowHost', ops);

  const { hostId } = await owner.call('host.redeem', await owner.call('host.enroll', { name: 'other' }));
  await owner.call('workspace.allowHost', { ...ops, host: hostId });
  for (const change of [{ target: '::1' }, { user: null }, { port: 1 }, { jump: 'gate' }, { host: 'other' }]) {
    await owner.call('ssh.edit', { ...profile, password: 'again' });
    expect((await owner.call('ssh.edit', { ...profile, ...change })).secret).toBeNull();
  }
  for (const name of ['Box', 'db'])
    expect(await codeOf(owner.call('ssh.add', { ...ops, name, target: 'x' }))).toBe('conflict');
  await owner.call('ssh.add', { host: 'box', target: 'me@db' });
  expect(await codeOf(owner.call('ssh.remove', profile))).toBe('ambiguous');
  await owner.call('ssh.remove', { ...profile, workspace: 'private' });
  await owner.call('host.remove', { host: 'other' });
  expect(await owner.call('ssh.list', {})).toEqual([]);
});

test('the web app imports, adds, trusts, edits and removes, and the command line imports the rest', async () => {
  const { stack, owner } = scene;
  const server = await world.server({ login: 'password', known: false });
  const included = join(world.directory, 'included');
  writeFileSync(included, 'Host box <b>odd</b>\nHostName 127.0.0.1\n');
  world.configure(`Include ${included}`, 'Host one two', 'HostName 127.0.0.1');
  const { page } = await scene.ownerAt('/ssh');
  const button = (name) => page.getByRole('button', { name, exact: true });
  const field = (name) => page.getByRole('dialog').getByLabel(name, { exact: true });
  await page.getByText('ptyline ssh add NAME').waitFor();
  await button('Import').click();
  await page.getByText('<b>odd</b>').waitFor();
  await page.getByRole('checkbox', { name: 'two' }).uncheck();
  expect(await seriousFindings(page)).toEqual([]);
  await button('Import 2').click();
  await button('Edit box-ssh').waitFor();
  expect((await stack.json(['ssh', 'import', '--all'])).names).toEqual(['two']);
  await button('Edit two').waitFor();
  expect((await owner.call('ssh.import', { host: 'box' })).names).toEqual([]);

  await button('Add profile').click();
  await field('Server').fill(server.address);
  await field('Name').fill('router');
  await page.getByLabel('Stored secret').selectOption('password');
  await field('Password').fill('wrong');
  await field('Password').press('Enter');
  await page.getByRole('dialog').getByText(server.fingerprint).waitFor();
  await button('Trust').click();
  await page.getByText('refused the stored password').waitFor();
  await button('Edit router').click();
  await field('Password').fill(PASSWORD);
  await button('Save').click();
  await page.getByText('The login works.').waitFor();
  expect(await seriousFindings(page)).toEqual([]);
  await button('Open router').click();
  await page.waitForURL(/\/s\//);
  const session = page.url().split('/').at(-1);
  const before = disconnects(server);
  await page.goBack();
  await button('Remove router').click();
  await button('Remove').click();
  await waitFor('the removal to end the shared connection', () => disconnects(server) > before);
  await button('Edit router').waitFor({ state: 'detached' });
  await owner.call('session.write', { session, data: 'echo "home is $HOME"\r' });
  await stack.shows(session, `home is ${server.home}`);
});
