import { setTimeout as sleep } from 'node:timers/promises';
import { describeTerms, post, readLink, type Client } from '@ptyline/client';
import { backoff, hasCode, labelOf, PtylineError, type Output } from '@ptyline/protocol';
import { Option, type Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import type { JoinOptions } from '../sharing/join.ts';
import type { ShareOptions } from '../sharing/share.ts';
import { localTime } from '../time.ts';

/** How long the end of a share is tried for, where the relay was out of reach as its person left. */
const PERSISTENCE = 3_600_000;
const NO_RELAY = `A link needs a relay for guests to reach, and none is set up.
  Run one here, in another terminal:  ptyline up --listen 0.0.0.0
  Or sign in to your team's:          ptyline login --url URL`;

export function addSharingCommands(program: Command, invocation: Invocation): void {
  const withRelay = <T>(use: (client: Client) => Promise<T>): Promise<T> =>
    using(
      connectRelay(invocation).catch((error: unknown) => {
        throw hasCode(error, 'needs_relay') && !invocation.options.local
          ? new PtylineError(error.code, NO_RELAY)
          : error;
      }),
      use,
    );
  const withTerms = (command: Command): Command =>
    command
      .option('--control', 'guests whom you admit may ask for control')
      .option('--history', 'guests also get the scrollback')
      .option('--ttl <D>', 'how long the link lasts (default: 8h)', seconds);
  const menuKey = ['--menu-key <KEY>', 'the key that opens the menu, or none (default: ctrl-\\)'] as const;

  examples(
    withTerms(program.command('share').description('start a shell, and print a link with which anyone can watch it')),
    'ptyline share',
    'ptyline share --control --ttl 1h',
    'ptyline share --unattended -- tail -f /var/log/syslog',
  )
    .argument('[words...]')
    .usage('[options] [-- CMD...]')
    .option('--unattended', 'keep the link when you detach')
    .option('--workspace <W>', 'the workspace (default: your private one)')
    .option('--host <H>', 'the host (default: this machine)')
    .option(...menuKey)
    .action((words: string[], options: ShareOptions) => {
      if (words.length > (invocation.afterDashes?.length ?? 0))
        throw usage(
          'Put -- before the command, and name the session with -s. For one that is running: ptyline invite NAME',
        );
      return withRelay(async (client) =>
        (await import('../sharing/share.ts')).share(invocation, client, words, options),
      );
    });

  const invite = examples(
    withTerms(program.command('invite').description('make, list and revoke links to a running session')),
    'ptyline invite incident',
    'ptyline invite incident --control --history --ttl 30m',
    'ptyline invite list',
    'ptyline invite revoke i_0123456789abcdef',
  )
    .argument('[SESSION]')
    .action((name: string | undefined, { ttl: ttlMs, ...terms }: Pick<ShareOptions, 'control' | 'history' | 'ttl'>) =>
      withRelay(async (client) => {
        const inside = invocation.namedSession(name) ?? (invocation.env.PTYLINE_SESSION_ID || undefined);
        const [only, ...others] = inside === undefined ? await client.call('session.list', {}) : [];
        const session = only && others.length === 0 ? only.id : invocation.session(inside);
        const made = await client.call('invite.create', { session, ttlMs, ...terms });
        (await import('../sharing/share.ts')).printLink(invocation, made);
      }),
    );
  invite
    .command('list')
    .alias('ls')
    .argument('[SESSION]')
    .description('list the links that work, and who has come by them')
    .action((name?: string) =>
      withRelay(async (client) =>
        invocation.table(
          await client.call('invite.list', { session: invocation.namedSession(name) }),
          {
            ID: ({ id }) => id,
            SESSION: ({ session }) => session,
            BY: ({ by }) => by,
            GIVES: describeTerms,
            EXPIRES: ({ expiresAt }) => localTime(expiresAt),
            HERE: describeGuests,
          },
          'No links. Make one with: ptyline invite SESSION',
        ),
      ),
    );
  invite
    .command('revoke')
    .argument('<ID>', 'its id, or the link itself')
    .description('end a link, and cut its guests off')
    .addOption(new Option('--left', 'end a share, trying until the relay answers').hideHelp())
    .action(async (given: string, { left = false }: { left?: boolean }) => {
      const link = given.includes('/') ? readLink(given) : null;
      const id = link ? (await post(link.url, 'invite.inspect', { secret: link.secret })).id : given.trim();
      for (let attempt = 0; ; await sleep(backoff(attempt++, Math.random()))) {
        try {
          return invocation.result(
            await withRelay((client) => client.call('invite.revoke', { id, left })),
            `Revoked ${id}.`,
          );
        } catch (error) {
          const passing = hasCode(error, 'unreachable', 'disconnected', 'timeout');
          if (!left || !passing || performance.now() > PERSISTENCE) throw error;
        }
      }
    });

  examples(
    program.command('join').argument('<LINK>').description('watch the session that a link opens, with no account'),
    "ptyline join 'https://ptyline.example.com/join#SECRET' --name oncall",
  )
    .option('--name <NAME>', 'the name that the others see')
    .option('--guest', 'join as a guest, though you are signed in')
    .option(...menuKey)
    .action(async (link: string, options: JoinOptions) =>
      (await import('../sharing/join.ts')).join(invocation, link, options),
    );

  examples(
    program
      .command('admit')
      .argument('<WHO...>')
      .description('let a guest who came by a --control link ask for control'),
    'ptyline admit oncall',
    'ptyline admit oncall --decline -s incident',
  )
    .option('--decline', 'keep them to watching, or take their admission back')
    .action((words: string[], { decline }: { decline?: boolean }) =>
      withRelay(async (client) => {
        const input = { who: words.join(' '), session: invocation.namedSession() };
        const decided = await client.call(decline ? 'guest.decline' : 'guest.admit', input);
        invocation.result(
          decided,
          `${decided.guest} ${decline ? 'can only watch' : 'may ask for control of'} ${decided.session}.`,
        );
      }),
    );
}

function describeGuests({ guests }: Output<'invite.list'>[number]): string {
  const here = guests.filter(({ attached }) => attached);
  return here.map((guest) => labelOf(guest) + (guest.admission ? ` ${guest.admission}` : '')).join(', ') || '-';
}
