import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Machine, Stack } from '../support/stack.ts';
import { codeOf, outcome, rest } from '../support/wire.ts';

const [PASSWORD, MISTYPED, KEYS, VALUE, INHERITED] = [
  'chosen-password-7f3a',
  'mistyped-password-19c2',
  'typed-secret-5d1e',
  'env-value-88b0',
  'inherited-value-42aa',
];

let stack, laptop, host;
const requestLines = [];
/** Every credential that was handed out, by what it is. */
const credentials = { password: PASSWORD, 'a password in the name field': MISTYPED };

/** A proxy that logs what a web server's access log has: request lines and referrers. */
async function loggingProxy(url) {
  const server = createServer((client) => {
    const upstream = createConnection({ host: '127.0.0.1', port: Number(new URL(url).port) });
    client.on('data', (chunk) =>
      requestLines.push(...(chunk.toString('latin1').match(/^([A-Z]+ \S+ HTTP\/1\.1|[Rr]eferer: .*)/gm) ?? [])),
    );
    client
      .on('error', () => upstream.destroy())
      .pipe(upstream)
      .on('error', () => client.destroy())
      .pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stack.onClose(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The files under a directory that have any of the texts, as `file: what`. */
function search(directory, texts) {
  return readdirSync(directory, { recursive: true })
    .filter((file) => statSync(join(directory, file)).isFile())
    .flatMap((file) => {
      const bytes = readFileSync(join(directory, file));
      return Object.entries(texts)
        .filter(([, text]) => bytes.includes(text))
        .map(([what]) => `${file}: ${what}`);
    });
}

beforeAll(async () => {
  stack = await Stack.start({ PTYLINE_LOG_LEVEL: 'debug' });
  laptop = new Machine({ PTYLINE_LOG_LEVEL: 'debug' });
  const url = await loggingProxy(stack.url);
  const stored = (file) => JSON.parse(readFileSync(join(laptop.home, file), 'utf8'));

  const { link } = await stack.owner.call('user.add', { name: 'oncall' }, { key: 'invitation' });
  await laptop.ok(['login', link.replace(stack.url, url)], { input: `${PASSWORD}\n` });
  await laptop.error(['login', '--name', MISTYPED], { input: `${PASSWORD}\n` });
  await laptop.ok(['login', '--name', 'oncall'], { input: `${PASSWORD}\n` });
  const { token, refreshToken } = stored('login.json');
  const { code } = await laptop.json(['host', 'enroll', '--name', 'laptop']);
  host = await laptop.service(['host', '--url', url, '--code', code]);
  const keyed = { token, headers: { 'idempotency-key': 'once' } };
  const issued = await rest(url, 'token.create', {}, keyed);
  await rest(url, 'auth.password', { current: PASSWORD, password: PASSWORD }, keyed);
  Object.assign(credentials, {
    invitation: codeOf(link),
    'login code': codeOf(stack.loginUrl),
    'enrolment code': code,
    'access token': token,
    'refresh token': refreshToken,
    'issued token': issued.token,
    "host's token": stored('host/enrolment.json').token,
  });

  const env = { PTYLINE_URL: url, PTYLINE_TOKEN: issued.token, FROM_CALLER: INHERITED };
  const program = 'stty -echo; echo ready ${#GIVEN} ${#FROM_CALLER}; while read line; do echo read ${#line}; done';
  await laptop.ok(['start', '-s', 'prompt', '--env', `GIVEN=${VALUE}`, '--', 'sh', '-c', program], { env });
  const terminal = laptop.terminal(['attach', 'prompt'], { env });
  await terminal.shows(`ready ${VALUE.length} ${INHERITED.length}`);
  terminal.type(`${KEYS}\r`);
  await terminal.shows(`read ${KEYS.length}`);
  await rest(url, 'session.write', { session: 'prompt', data: `${KEYS}!\n` }, keyed);
  await terminal.shows(`read ${KEYS.length + 1}`);
  await terminal.close();

  await outcome(rest(url, 'session.write', { session: 'nowhere', data: KEYS }, keyed));
  await outcome(rest(url, 'token.revoke', { id: issued.id }, keyed));
  await laptop.error(['ls'], { env });
  await laptop.ok(['audit']);
  await host.kill('SIGTERM');
  await stack.relay.kill('SIGTERM');
});
afterAll(async () => {
  await laptop?.close();
  await stack?.close();
});

const everything = () => ({
  ...credentials,
  keystrokes: KEYS,
  'a value from --env': VALUE,
  "a value from the caller's environment": INHERITED,
});

test.each([
  ['relay', () => stack.relay.stderr, 'a host is online'],
  ['host', () => host.stderr, 'online'],
  ['proxy', () => requestLines.join('\n'), 'GET /api/v1/host'],
])("the %s's log has no secret", (_whose, log, ordinary) => {
  expect(log()).toContain(ordinary);
  expect(Object.entries(everything()).filter(([, text]) => log().includes(text))).toEqual([]);
});

test('the database has no credential, keystroke or environment value', () => {
  const directory = join(stack.home, 'relay');
  expect(search(directory, { ordinary: 'session.input' })).not.toEqual([]);
  expect(search(directory, everything())).toEqual([]);
});

test("the host's state has none either, apart from its own token", () => {
  expect(search(join(laptop.home, 'host'), everything())).toEqual(["enrolment.json: host's token"]);
});
