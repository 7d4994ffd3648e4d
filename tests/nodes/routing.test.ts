import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { downloadPath } from '@ptyline/client';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { Nodes } from '../support/nodes.ts';
import { Proxy } from '../support/proxy.ts';
import { sharedPostgres, waitFor } from '../support/stack.ts';
import { outputOf, sh, TestView } from '../support/view.ts';

const ECHO = sh('stty raw -echo; printf ready,; cat');
/** `box` dials through `line` and then nginx. `clients` are the owner's, one on each node. */
let all, models, line, box, clients;

beforeAll(async () => {
  models = await mockModels();
  all = await Nodes.start({ databaseUrl: await sharedPostgres(), env: models.env });
  line = await Proxy.to(all.url, all);
  box = await all.host('box', line.url);
  clients = await Promise.all(all.nodes.map(({ url }) => all.client(all.token, url)));
});
afterAll(async () => (await all?.close(), await models?.close()));

/** The index of the node that has `box`, which is the one that said so last. */
function home() {
  const times = all.nodes.map(({ process }) => {
    const lines = process.stderr.split('\n').filter((text) => text.includes('a host is online'));
    return lines.length > 0 ? JSON.parse(lines.at(-1)).time : 0;
  });
  return times.indexOf(Math.max(...times));
}
const far = () => clients[1 - home()];
const everywhere = () => Promise.all(clients.map((client) => (client.retryNow(), all.online('box', client))));

async function typist(name, client) {
  await all.session(name, 'box', ECHO);
  const view = await TestView.open(client, name, { take: 'own' });
  await view.shows('ready,');
  const states = [];
  view.view.on('state', ({ status }) => status !== states.at(-1) && states.push(status));
  return Object.assign(view, { states });
}

test('runs, questions, previews, recordings and events reach a host on another node', async () => {
  const [client, names] = [far(), []];
  client.on('session.changed', ({ name }) => names.push(name));
  await client.watch();
  await client.call('session.start', { name: 'shell', host: 'box', workspace: 'ops' });
  expect(await client.call('run.exec', { session: 'shell', command: 'echo $((6 * 7)); (exit 3)' })).toMatchObject({
    exitCode: 3,
    output: expect.stringContaining('42'),
  });
  expect((await client.call('recording.text', { recording: 'shell' })).text).toContain('42');
  expect(await client.call('host.vitals', {})).toHaveLength(1);

  const view = await TestView.open(client, 'shell', { take: 'own' });
  models.answer('Because of the exit.');
  view.type('# why did that fail\r');
  await view.shows('Because of the exit.');

  await client.call('session.rename', { session: 'shell', name: 'renamed' });
  expect(await clients[home()].call('session.status', { session: 'renamed' })).toMatchObject({ online: true });
  await clients[home()].call('session.stop', { session: 'renamed' });
  await view.reaches('closed');
  expect(names).toContain('renamed');
  expect(await client.call('session.list', {})).toEqual([]);
});

test('a controller on another node paces the program and gets every byte, past an observer that has stopped', async () => {
  await all.session('flood', 'box', sh('stty -echo; printf ready; read go; seq 250000; printf END; sleep 600'));
  const controller = await TestView.open(far(), 'flood', { take: 'own' });
  const observer = await TestView.open(clients[home()], 'flood');
  await controller.shows('ready');
  const [before, resumeObserver, resume] = [controller.output.length, observer.pause(), controller.pause()];
  controller.type('\r');
  await waitFor('some output', () => controller.output.length > before);
  const written = async () => (await all.owner.call('session.status', { session: 'flood' })).outputBytes;
  let last;
  await waitFor('the program to be held', async () => last === (last = await written()));
  expect(last).toBeLessThan(1_000_000);

  resume();
  await controller.shows('END');
  const numbers = Array.from({ length: 250_000 }, (_, index) => `${index + 1}\r\n`).join('');
  expect(controller.output.slice(before) === `${numbers}END`).toBe(true);
  resumeObserver();
  await observer.shows('END');
  await all.owner.call('session.stop', { session: 'flood' });
});

test("a file goes up and comes back, with its steps and its host's sockets dealt to both nodes", async () => {
  const [bytes, local] = [randomBytes(5_000_000), join(all.directory, 'sent')];
  writeFileSync(local, bytes);
  await all.ok(['cp', local, 'box:arrived']);
  expect(readFileSync(join(box.directory, 'arrived')).equals(bytes)).toBe(true);
  for (const { url } of [...all.nodes, all.nodes[1]]) {
    const headers = { authorization: `Bearer ${all.token}` };
    const response = await fetch(url + downloadPath({ place: 'box', path: 'arrived' }), { headers });
    expect(response.ok || (await response.text())).toBe(true);
    expect(Buffer.from(await response.arrayBuffer()).equals(bytes)).toBe(true);
  }
});

test("a host whose traffic is discarded dials again, and its old socket's late close changes nothing", async () => {
  const [view, dialled] = [await typist('stranded', far()), line.connections];
  line.strand();
  view.type('unheard,');
  line.endStranded('clients');
  await expect.poll(() => view.states).toEqual(['interrupted', 'live']);
  expect(line.connections).toBeGreaterThan(dialled);
  line.endStranded('servers');
  view.type('after');
  await view.shows('after');
  await everywhere();
  expect(view.states).toEqual(['interrupted', 'live']);
  expect(String(await outputOf(all.owner, 'stranded'))).toBe('ready,unheard,after');
});

test('a rolling restart under numbered typing and calls loses nothing, doubles nothing and shows no failure', async () => {
  const client = await all.client();
  const view = await typist('rolling', client);
  const [typed, failures] = [[], []];
  const timer = setInterval(() => view.type(`${typed.push(`${typed.length + 1},`)},`), 10);
  let calling = true;
  const calls = (async () => {
    for (; calling; await new Promise((resolve) => setTimeout(resolve, 20)))
      await client.call('session.status', { session: 'rolling' }).catch((error) => failures.push(error.message));
  })();
  try {
    for (const node of all.nodes) await node.restart();
  } finally {
    clearInterval(timer);
    calling = false;
  }
  await calls;
  view.type('end');
  await waitFor('the last keys', () => view.output.endsWith('end'));
  expect([failures, view.refusals, view.states.filter((status) => status !== 'live')]).toEqual([[], [], []]);
  expect(String(await outputOf(client, 'rolling'))).toBe(`ready,${typed.join('')}end`);
  expect(view.output).toContain(`${typed.join('')}end`);
  expect(view.keyframes).toHaveLength(1);
  await everywhere();
});

test('when its node is killed a host goes to the other, and views there go on', async () => {
  const [node, client] = [all.nodes[home()], far()];
  const view = await typist('killed', client);
  view.type('before,');
  await node.kill();
  await expect.poll(() => view.states).toEqual(['interrupted', 'live']);
  view.type('after');
  await view.shows('after');
  expect(String(await outputOf(client, 'killed'))).toBe('ready,before,after');
  await node.start();
  await everywhere();
});

test('without Redis each node serves its own hosts and heeds a move; with it back, all is as before', async () => {
  const [near, other] = [clients[home()], far()];
  const [here, there] = [await typist('here', near), await typist('there', other)];
  const member = await all.user('member', 'observer', all.nodes[home()].url);
  const watcher = await TestView.open(member.client, 'here');
  await all.redis.kill();
  await there.reaches('interrupted');
  await expect(other.call('session.status', { session: 'there' })).rejects.toMatchObject({ code: 'host_offline' });
  here.type('alone');
  await watcher.shows('alone');
  await other.call('session.move', { session: 'here', workspace: 'private' });
  await watcher.reaches('closed');
  await near.call('session.stop', { session: 'killed' });
  await near.call('session.start', { name: 'meanwhile', command: ECHO, host: 'box', workspace: 'ops' });

  await all.redis.resume();
  await there.reaches('live');
  there.type('again');
  await there.shows('ready,again');
  const listed = async (client) => (await client.call('session.list', {})).map(({ name }) => name);
  expect(await listed(other)).toEqual(await listed(near));
  expect(await listed(other)).toContain('meanwhile');
  expect(here.states).toEqual([]);
});
