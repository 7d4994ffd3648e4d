import { post, relayUrl } from '@ptyline/client';
import { connectToRelay } from '@ptyline/client/node';
import { isAuthError, toPtylineError } from '@ptyline/protocol';
import { Option, type Command } from 'commander';
import { examples } from '../arguments.ts';
import { connect, connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { chooseRelay, forgetLogin, readLogin, writeLogin, type StoredLogin } from '../login.ts';
import { withPrompts } from '../prompt.ts';
import { byBrowser, byEither, byLink, byName, newPassword } from '../signin/ways.ts';
import { addDeviceCommands } from './devices.ts';
import { addKeyringCommands } from './keyring.ts';
import { addTotpCommands } from './totp.ts';

interface LoginOptions {
  url?: string;
  token?: string;
  name?: string;
  browser?: boolean;
}

const LINK = /^\s*(.+)\/(?:login|signin|invite)#([\w.-]+)\s*$/;

export function addLoginCommands(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('login')
      .description('sign in through a browser, or with a password, a token, or an invitation or login link')
      .argument('[LINK]'),
    'ptyline login --url https://ptyline.example.com',
    'ptyline login --url https://ptyline.example.com --token TOKEN',
    "ptyline login 'https://ptyline.example.com/invite#CODE'",
  )
    .option('--url <URL>', "the relay's address")
    .option('--token <TOKEN>', 'a token from "ptyline token create"')
    .option('--name <NAME>', 'your user name; the password is asked for, or read from stdin')
    .addOption(
      new Option('--browser', 'only wait for a browser, and show the link as a QR code too').conflicts([
        'name',
        'token',
      ]),
    )
    .action(async (link: string | undefined, options: LoginOptions) => {
      const [, linkUrl, code] = LINK.exec(link ?? options.url ?? '') ?? [];
      const address = linkUrl ?? link ?? options.url ?? (invocation.env.PTYLINE_URL || readLogin(invocation.home)?.url);
      if (!address) throw usage('Name the relay with --url URL.');
      const url = relayUrl(address);
      const token = (
        options.token ?? (code || options.name || options.browser ? undefined : invocation.env.PTYLINE_TOKEN)
      )?.trim();
      const secrets = token ? { token } : await signIn(invocation, url, code, options);
      const client = connectToRelay(url, { credentials: { token: () => Promise.resolve(secrets.token) } });
      const { actor, relayId } = await client.ready().finally(() => client.close());
      writeLogin(invocation.home, { url, relayId, ...secrets });
      invocation.result({ ...actor, url }, `Signed in to ${url} as ${actor.name}.`);
    });

  examples(program.command('logout').description('end the stored login'), 'ptyline logout').action(async () => {
    const login = readLogin(invocation.home);
    // A token that someone pasted in may be in use elsewhere, so it is only forgotten.
    const stored = login?.refreshToken ? chooseRelay({ home: invocation.home, env: {}, agent: undefined }) : null;
    await stored?.credentials
      .token(false)
      .then((token) => post(stored.url, 'auth.logout', {}, token))
      .catch((error: unknown) => {
        if (!isAuthError(error))
          invocation.note(`The relay was not told, so the login stays valid there. ${toPtylineError(error).message}`);
      });
    forgetLogin(invocation.home);
    invocation.result({ signedOut: login !== null }, login ? `Signed out of ${login.url}.` : 'You were not signed in.');
  });

  examples(program.command('whoami').description('say who you are, and to which relay'), 'ptyline whoami').action(() =>
    using(connect(invocation), async (client) => {
      const me = await client.call('auth.whoami', {});
      const policies = me.agent?.policies.map(({ workspace, policy }) => `${policy} in ${workspace}`).join(', ');
      const role = me.agent
        ? ` (${me.agent.owner}'s agent: ${policies || 'in no workspace'})`
        : me.admin
          ? ' (relay admin)'
          : '';
      invocation.result(me, me.url ? `${me.name}${role} at ${me.url}` : `${me.name} (local, no relay)`);
    }),
  );

  examples(
    program.command('web').description('print a one-time link that signs a browser in as you'),
    'ptyline web',
  ).action(() =>
    using(connectRelay(invocation), async (client) => {
      const link = await client.call('auth.link', {});
      invocation.result(link, link.link);
    }),
  );

  examples(program.command('password').description('set or change your password'), 'ptyline password').action(() =>
    using(connectRelay(invocation), async (client) => {
      const { hasPassword } = await client.call('auth.whoami', {});
      const input = await withPrompts(async (ask) => ({
        current: hasPassword ? await ask('Current password', true) : undefined,
        password: await newPassword(ask),
      }));
      invocation.result(await client.call('auth.password', input), 'The password is set.');
    }),
  );

  addDeviceCommands(program, invocation);
  addTotpCommands(program, invocation);

  examples(
    program.command('recover').description("on the relay's machine: print a link that lets a locked-out user back in"),
    'ptyline recover',
    'ptyline recover reviewer',
  )
    .argument('[USER]', 'default: the owner')
    .action(async (user: string | undefined) => (await import('../signin/recover.ts')).recover(invocation, user));
  addKeyringCommands(program, invocation);
}

async function signIn(
  invocation: Invocation,
  url: string,
  code: string | undefined,
  { name, browser }: LoginOptions,
): Promise<Omit<StoredLogin, 'url' | 'relayId'>> {
  const { token, expiresAt, refreshToken } = await (code
    ? byLink(invocation, url, code)
    : name !== undefined
      ? byName(url, name)
      : (browser ? byBrowser : byEither)(invocation, url));
  return { token, expiresAt, refreshToken };
}
