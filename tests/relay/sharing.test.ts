import { METHODS } from '@ptyline/protocol';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Proxy } from '../support/proxy.ts';
import { receiver } from '../support/receivers.ts';
import { Machine, Stack, waitFor } from '../support/stack.ts';
import { sh, statusWhen, TestView } from '../support/view.ts';
import { auditFromNow, codeOf, outcome, rest, summary, Wire } from '../support/wire.ts';

const MENU = '\x1c';
let stack, elsewhere;

beforeAll(async () => {
  stack = await Stack.start();
  elsewhere = new Machine();
});
afterAll(async () => {
  await elsewhere?.close();
  await stack?.close();
});

const invite = (session, terms = {}, client = stack.owner) => client.call('invite.create', { session, ...terms });
const join = ({ link }, name, token?) => rest(stack.url, 'invite.join', { secret: codeOf(link), name }, { token });
const opens = (link) => outcome(rest(stack.url, 'invite.inspect', { secret: codeOf(link) }));
const linkOn = async (terminal) => {
  await terminal.shows(/join#\w+/);
  return /http\S+join#\w+/.exec(terminal.text)[0];
};

async function guestOn(made, name, token?) {
  const pass = await join(made, name, token);
  const wire = await Wire.as(stack, pass.token);
  return { ...pass, wire, view: await wire.attach(pass.sessionId, { take: 'force' }) };
}

/** All that a socket was sent. */
const heardBy = ({ frames, events }) =>
  frames.map(({ data = [] }) => Buffer.from(data).toString()).join('') + JSON.stringify(events);

/** Makes a call that brings a keyframe, and gives its text. */
async function keyframeOf(wire, call) {
  const seen = wire.frames.length;
  await call();
  const { data } = await waitFor('a keyframe', () => wire.frames.slice(seen).find(({ type }) => type === 'keyframe'));
  return Buffer.from(data).toString();
}

test('a guest can call nothing but what is for guests, on any transport, and only on the one session', async () => {
  const { id } = await stack.session('walked', sh('cat # PRIVATE'));
  const other = await stack.session('other', ['cat']);
  const made = await invite(id, { control: true, history: true });
  const { wire, token, actor, view } = await guestOn(made, 'walker');
  await stack.owner.call('guest.admit', { who: 'walker' });
  expect(JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString()).aud).toBe('ptyline:guest');

  const known = { session: id, recording: id, workspace: 'ops', host: 'box', id: made.id, who: actor.id, to: actor.id };
  const open = Object.keys(METHODS).filter((name) => METHODS[name].guests);
  expect(open.sort()).toEqual([
    ...['lease.release', 'lease.request', 'lease.take', 'session.status'],
    ...['view.attach', 'view.detach', 'view.refresh', 'view.update'],
  ]);
  const results = {};
  for (const [name, method] of Object.entries(METHODS)) {
    if (method.guests || method.permission === 'anyone') continue;
    const input = inputFor(method.input, known);
    results[name] = await outcome(wire.call(name, input));
    if (method.rest) results[`${name} over REST`] = await outcome(rest(stack.url, name, input, { token }));
  }
  expect(Object.entries(results).filter(([, code]) => code !== 'forbidden')).toEqual([]);

  const headers = { authorization: `Bearer ${token}` };
  for (const path of ['/mcp', '/api/v1/events', `/api/v1/sessions/${id}/stream`, '/api/v1/audit/file'])
    expect((await fetch(stack.url + path, { headers })).status, path).toBe(403);
  expect(await outcome(Wire.as(stack, token, { path: 'host' }))).toBe('unauthenticated');
  expect(await outcome(rest(stack.url, 'auth.refresh', { refreshToken: token }))).toBe('unauthenticated');
  for (const session of [other.id, 'other', 'box/walked'])
    for (const name of open.filter((each) => 'session' in METHODS[each].input.shape))
      expect(await outcome(wire.call(name, inputFor(METHODS[name].input, { session }))), name).toBe('not_found');

  const told = JSON.stringify([view, await rest(stack.url, 'session.status', { session: id }, { token })]);
  expect(told + heardBy(wire)).not.toMatch(/PRIVATE|"box"|"ops"|ptyline-|"h_|"other"/);
  const audited = JSON.stringify(await stack.owner.call('audit.list', { limit: 1000 }));
  expect(audited + stack.relay.stderr + stack.host.stderr).not.toContain(codeOf(made.link));
});

/** The least input that a schema takes, so that the call gets as far as its permission. */
function inputFor(schema, known) {
  const tries = [
    'a long enough text',
    'name',
    'https://example.com/',
    `SHA256:${'A'.repeat(43)}`,
    new Date().toISOString(),
    100,
    1,
    true,
    ['x'],
    [],
  ];
  const required = Object.entries(schema.shape).filter(([, field]) => !field.safeParse(undefined).success);
  return Object.fromEntries(
    required.map(([name, field]) => {
      const candidates = [known[name], field.shape && inputFor(field, known), ...(field.options ?? []), ...tries, {}];
      return [name, candidates.find((value) => field.safeParse(value).success) ?? null];
    }),
  );
}

test('nothing from before the floor reaches a guest, though it comes back into sight and the host restarts', async () => {
  const script = String.raw`printf '\033]2;OLD-title\007'; seq -f OLD-%g 100; printf '\033[?1049hEDITOR'; read _; printf '\033[?1049lNEW'; cat`;
  const { id } = await stack.session('floored', ['bash', '-c', script]);
  await stack.shows(id, 'EDITOR');
  const [made, withHistory] = [await invite(id), await invite(id, { history: true })];
  const { token } = await join(made, 'late');
  const wire = await Wire.as(stack, token);
  expect(await keyframeOf(wire, () => wire.attach(id))).toContain('EDITOR');
  expect(await keyframeOf(wire, () => wire.attach(id, { cursor: 0 }))).toContain('EDITOR');

  await stack.owner.call('session.write', { session: id, data: '\r' });
  await stack.owner.call('session.resize', { session: id, cols: 80, rows: 60 });
  expect((await stack.shows(id, 'NEW')).join()).toContain('OLD-50');
  expect(await keyframeOf(wire, () => wire.call('view.refresh', { channel: 1 }))).toContain('NEW');

  await stack.host.kill();
  expect(await wire.ended({ channel: 1 })).toMatchObject({ code: 'host_offline' });
  await stack.startHost();
  await stack.online();
  expect(await keyframeOf(wire, () => wire.attach(id))).toContain('NEW');
  expect(heardBy(wire)).not.toMatch(/OLD|box/);

  const trusted = await Wire.as(stack, (await join(withHistory, 'trusted')).token);
  expect(await keyframeOf(trusted, () => trusted.attach(id))).toContain('OLD-2\r');
});

test('a command that began before a floor, and text that it hid, are nowhere above it, even after a second floor', async () => {
  const colleague = await stack.user('colleague', 'operator');
  const { id } = await stack.session('moved', undefined, { workspace: 'private' });
  const early = String.raw`printf '\033[?1049h%s' EDIT OR; head -n 1; printf '\033[?1049l' # EARLY`;
  await stack.owner.call('run.start', { session: id, command: early });
  await statusWhen(stack.owner, id, ({ running }) => running);
  await stack.shows(id, /OR$/m);
  await stack.owner.call('lease.release', { session: id });
  await stack.owner.call('session.move', { session: id, workspace: 'ops', history: false });

  expect(await colleague.client.call('session.status', { session: id })).toMatchObject({ running: null });
  const refusal = await colleague.client.call('run.exec', { session: id, command: 'true' }).catch((error) => error);
  expect(refusal.code).toBe('terminal_busy');
  expect(refusal.message).not.toMatch(/EARLY|head/);

  await stack.owner.call('session.write', { session: id, data: '\r' });
  await stack.owner.call('run.exec', { session: id, command: 'echo LATER' });
  for (const start of [{}, { from: 0 }, { since: 0 }]) {
    const found = async (client, text) =>
      (await client.call('session.wait', { session: id, text: [text], timeoutMs: 0, ...start })).met;
    const [own, hidden] = [await found(stack.owner, 'head -n'), await found(colleague.client, 'head -n')];
    expect([own, hidden, await found(colleague.client, 'LATER')], JSON.stringify(start)).toEqual([true, false, true]);
  }
  await stack.owner.call('audit.list', {});
  await stack.owner.call('session.move', { session: id, workspace: 'private', history: false });
  const ends = async ({ client }) =>
    (await client.call('audit.list', { session: id, action: 'command.end' })).map(({ details }) => details.command);
  expect(await ends(colleague)).toEqual(['echo LATER']);
  expect(await ends({ client: stack.owner })).toEqual([early, 'echo LATER']);
});

test('control needs a link that allows it and then admission, and revoking cuts and frees at once', async () => {
  const { id } = await stack.session('controlled', ['cat']);
  const [readOnly, made] = [await invite(id), await invite(id, { control: true })];
  const listener = await receiver(stack);
  const hook = listener.hook();
  await stack.owner.call('notification.allow', { network: listener.network });
  Object.assign(hook, await stack.owner.call('notification.webhook', { url: hook.url, kinds: ['admission'] }));
  const audited = await auditFromNow(stack.owner);
  const watcher = await guestOn(readOnly, 'sam');
  const posing = await guestOn(made, ' Owner\u202e\n');
  expect(posing.actor).toMatchObject({ name: 'Owner (guest)', kind: 'guest' });
  expect(await hook.next()).toMatchObject({ type: 'admission', data: { actor: 'Owner (guest)', sessionId: id } });
  expect((await join(made, 'SAM')).actor.name).toBe('SAM 2');
  expect(await outcome(join(made, ' \u200b '))).toBe('invalid_input');
  expect(await outcome(stack.owner.call('guest.admit', { who: 'sam', session: id }))).toBe('conflict');
  for (const { wire, view, actor } of [watcher, posing]) {
    expect(await outcome(wire.call('lease.request', { session: id }))).toBe('forbidden');
    expect(await wire.type(view, 'x')).toBe('not_controller');
    expect(await outcome(stack.owner.call('lease.grant', { session: id, to: actor.id }))).toBe('forbidden');
  }
  expect(await stack.owner.call('lease.take', { session: id })).toMatchObject({ waiting: [posing.actor] });

  await stack.ok(['admit', 'owner']);
  const ask = { session: id, view: posing.view.view };
  expect(await outcome(posing.wire.call('lease.take', { ...ask, force: true }))).toBe('forbidden');
  expect((await posing.wire.call('lease.request', ask)).controller.name).toBe('owner');
  const { epoch, controller } = await stack.owner.call('lease.grant', { session: id, to: 'Owner (guest)' });
  expect(controller).toMatchObject(posing.actor);
  expect(await posing.wire.type({ ...posing.view, epoch }, 'typed\r')).toBe('written');

  await stack.owner.call('invite.revoke', { id: made.id });
  expect((await stack.owner.call('session.status', { session: id })).controller).toBeNull();
  expect(await posing.wire.ended(posing.view)).toMatchObject({ message: 'This link was revoked.' });
  await posing.wire.closed();
  expect(await outcome(Wire.as(stack, posing.token))).toBe('token_revoked');
  expect([await opens(made.link), await opens(readOnly.link), watcher.wire.error]).toEqual([
    'token_revoked',
    'ok',
    null,
  ]);
  const rows = (await audited({ actor: posing.actor.id })).filter(({ actor }) => actor.kind === 'guest');
  expect(rows.map(summary)).toEqual(
    expect.arrayContaining(
      ['invite.join', 'lease.request refused', 'session.input'].map((what) => `Owner (guest) ${what}`),
    ),
  );
});

test("a link ends with its time, its issuer's rights and its session, and stays ended", async () => {
  const issuer = await stack.user('issuer', 'admin');
  const { id } = await stack.session('ending', ['cat']);
  const brief = await guestOn(await invite(id, { ttlMs: 2500, control: true }), 'brief');
  await stack.owner.call('guest.admit', { who: 'brief' });
  await brief.wire.call('lease.take', { session: id });

  const made = await invite(id, {}, issuer.client);
  const dependent = await guestOn(made, 'dependent');
  await stack.owner.call('workspace.add', { workspace: 'ops', user: 'issuer', role: 'operator' });
  expect((await dependent.wire.closed()).message).toContain('issuer may no longer share');
  await stack.owner.call('workspace.add', { workspace: 'ops', user: 'issuer', role: 'admin' });
  expect(await opens(made.link)).toBe('token_revoked');

  const byToken = await guestOn(await invite(id, {}, issuer.client), 'by token');
  await stack.owner.call('token.revoke', { id: issuer.tokenId });
  expect((await byToken.wire.closed()).code).toBe('token_revoked');

  expect((await brief.wire.closed()).message).toContain('expired');
  await statusWhen(stack.owner, id, ({ controller }) => !controller);
  const last = await guestOn(await invite(id), 'last');
  await stack.owner.call('session.stop', { session: id });
  expect((await last.wire.closed()).message).toContain('The session has ended');
});

test('someone signed in joins as themselves, with no more than the link gives unless they are a member', async () => {
  const [outsider, member] = [await stack.user('outsider'), await stack.user('member', 'observer')];
  const { id } = await stack.session('known', ['cat']);
  const made = await invite(id);
  expect(await join(made, undefined, member.token)).toMatchObject({ actor: { name: 'member' }, token: null });

  const { wire, actor } = await guestOn(made, 'ignored', outsider.token);
  expect(actor).toMatchObject({ name: 'outsider', kind: 'user' });
  expect(await outcome(wire.call('token.create'))).toBe('forbidden');
  expect(await outsider.client.call('session.list', {})).toEqual([]);
  await stack.owner.call('user.remove', { user: 'outsider' });
  expect((await wire.closed()).code).toBe('token_revoked');
});

test('share shows its link, a guest joins, is admitted and types, and the link outlasts an outage but not a detach', async () => {
  const proxy = await Proxy.to(stack.url, stack);
  const env = { PTYLINE_URL: proxy.url };
  const sharer = stack.terminal(['share', '--control', '-s', 'incident', '--', 'sh'], { env });
  await sharer.shows('Any key');
  expect(sharer.text).toMatch(/█▀[^]*Only this machine can open this link/);
  const link = await linkOn(sharer);
  sharer.type('echo one$((1+1))\r');
  await sharer.shows(({ text }) => text.includes('one2') && !text.includes(link));

  expect(await elsewhere.json(['join', link, '--name', 'script'])).toMatchObject({ name: 'incident', alive: true });

  const guest = elsewhere.terminal(['join', `<${link}>`]);
  await guest.shows('Your name');
  guest.type('Ann Lee\r');
  await guest.shows(/once\s+owner\s+admits/);
  await sharer.shows('Ann Lee (guest) waits to be admitted');
  sharer.type(`${MENU}y`);
  await guest.shows('You are admitted');
  guest.type(`${MENU}r`);
  await sharer.shows('Ann Lee (guest) asks for control');
  sharer.type(`${MENU}y`);
  await guest.shows('You have control.');
  guest.type('echo two$((1+1))\r');
  await sharer.shows('two2');
  await guest.shows('one2');

  proxy.cut();
  await stack.relay.kill();
  await guest.shows('Reconnecting');
  await stack.startRelay();
  await statusWhen(stack.owner, 'incident', ({ views }) => views.length === 2);
  for (const terminal of [guest, sharer]) await terminal.shows(({ text }) => !text.includes('Reconnecting'));
  sharer.type(`${MENU}i`);
  expect(await linkOn(sharer)).toBe(link);

  sharer.type(`${MENU}d`);
  expect(await sharer.exited).toBe(0);
  await guest.shows('owner has stopped sharing');
  expect(await opens(link)).toBe('token_revoked');
});

test('a closed terminal ends a share, --unattended outlasts a detach, and invite makes, lists and revokes', async () => {
  const hungUp = stack.terminal(['share', '--', 'cat']);
  const first = await linkOn(hungUp);
  await hungUp.shows('Any key');
  hungUp.pty.destroy();
  await waitFor('the link to end', async () => (await opens(first)) === 'token_revoked');

  // In a script, stdout has the link alone, and nobody is there to hold the lease.
  const script = stack.spawn(['share', '--json', '-s', 'scripted', '--', ...sh('echo DRAWN; cat')]);
  await waitFor('the link', () => script.stdout);
  expect(await statusWhen(stack.owner, 'scripted', ({ views }) => views.length)).toMatchObject({ controller: null });
  expect((await stack.error(['share', '-s', 'scripted'])).message).toContain('ptyline invite scripted');
  await script.kill('SIGTERM');
  expect([await script.done, await opens(JSON.parse(script.stdout).link)]).toEqual([0, 'token_revoked']);

  const kept = stack.terminal(['share', '--unattended', '-s', 'kept', '--', 'cat']);
  await kept.shows('Any key');
  const link = await linkOn(kept);
  kept.type(`${MENU}d`);
  await kept.exited;
  const view = await TestView.open(await stack.client((await join({ link }, 'stays')).token), 'kept');

  const made = await stack.json(['invite', 'kept', '--history', '--ttl', '1h']);
  expect(await stack.json(['invite', 'list', 'kept'])).toMatchObject([
    { guests: [{ name: 'stays', attached: true }] },
    { id: made.id, history: true },
  ]);
  const inTokyo = new Date(Date.parse(made.expiresAt) + 9 * 3_600_000).toISOString().slice(0, 19).replace('T', ' ');
  expect(await stack.ok(['invite', 'list', 'kept'], { env: { TZ: 'Asia/Tokyo' } })).toContain(inTokyo);
  await stack.ok(['invite', 'revoke', link]);
  await view.reaches('closed');
  expect((await elsewhere.error(['share'])).message).toContain('ptyline up');
});
