import { NOTIFICATION_KINDS, PtylineError, type Destination, type NotificationKind } from '@ptyline/protocol';
import { InvalidArgumentError, type Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { callRelay } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { localTime } from '../time.ts';

interface Wishes {
  kinds?: NotificationKind[];
  terminalText?: boolean;
  longerThan?: number;
}

function kinds(text: string): NotificationKind[] {
  const words = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  if (words.join() === 'all') return [...NOTIFICATION_KINDS];
  const known = words.map((word) => NOTIFICATION_KINDS.find((kind) => word === kind || word === `${kind}s`));
  if (known.length > 0 && known.every((kind) => kind !== undefined)) return known;
  throw new InvalidArgumentError(`Give "all", or some of these with commas between: ${NOTIFICATION_KINDS.join(', ')}.`);
}

function withWishes(command: Command): Command {
  return command
    .option('--kinds <LIST>', `what to send: all, or some of ${NOTIFICATION_KINDS.join(',')}`, kinds)
    .option('--longer-than <D>', 'how long a command must run for its end to be sent (default: 1m)', seconds)
    .option('--terminal-text', 'also send the command that a notification is about, masked');
}

function describeLast({ suspended, user, last }: Destination): string {
  if (suspended) return `Suspended: ${user} is no longer an admin there.`;
  return last ? `${localTime(last.at)} ${last.text}` : 'Nothing sent yet.';
}

export function addWebhookCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const webhook = examples(
    program.command('webhook').description('send notifications to Slack or to a server of your own'),
    'ptyline webhook add https://example.com/ptyline',
    'ptyline webhook add --slack --workspace ops --kinds approval,host',
    'ptyline webhook list',
    'ptyline webhook test ID',
    'ptyline webhook set ID --longer-than 10m --terminal-text',
    'ptyline webhook remove ID',
    'ptyline webhook allow 10.0.0.5:8065',
    'ptyline webhook disallow 10.0.0.5:8065',
  );

  withWishes(webhook.command('add').argument('[URL]', 'asked for if left out, which keeps it out of shell history'))
    .description('add a webhook, and print its signing secret')
    .option('--slack', "send Slack's form, as is done anyway for a URL of Slack's")
    .option('--workspace <W>', 'send everything in a workspace that you administer, and not what you are told')
    .action(async (given: string | undefined, options: Wishes & { slack?: boolean; workspace?: string }) => {
      const { slack, longerThan, ...rest } = options;
      const url = given ?? (await withPrompts((ask) => ask('URL', true)));
      const added = await call('notification.webhook', {
        ...rest,
        url,
        longCommandMs: longerThan,
        ...(slack && { type: 'slack' }),
      });
      invocation.result(added, `id: ${added.id}`, `secret: ${added.secret}`);
      if (!invocation.options.json)
        invocation.note(
          `The secret signs each request, and is not shown again. Try it with: ptyline webhook test ${added.id}`,
        );
    });

  webhook
    .command('list')
    .alias('ls')
    .description('list webhooks, and how the last delivery to each went')
    .action(async () =>
      invocation.table(
        (await call('notification.list', {})).filter(({ type }) => type !== 'push'),
        {
          ID: ({ id }) => id,
          TO: ({ label }) => label,
          FORM: ({ type, terminalText }) => `${type}${terminalText ? ', terminal text' : ''}`,
          FOR: ({ workspace, user }) => (workspace ? `workspace ${workspace}` : user),
          KINDS: ({ kinds }) => (kinds.length === NOTIFICATION_KINDS.length ? 'all' : kinds.join() || 'none'),
          LAST: describeLast,
        },
        'No webhooks. Add one with: ptyline webhook add URL',
      ),
    );

  withWishes(webhook.command('set').argument('<ID>').description('change what a webhook is sent'))
    .option('--no-terminal-text', 'stop sending commands')
    .action(async (id: string, { longerThan, ...rest }: Wishes) => {
      const changed = await call('notification.configure', { ...rest, id, longCommandMs: longerThan });
      invocation.result(
        changed,
        `kinds: ${changed.kinds.join()}`,
        `longer than: ${changed.longCommandMs / 1000}s`,
        `terminal text: ${changed.terminalText ? 'yes' : 'no'}`,
      );
    });

  webhook
    .command('test')
    .argument('<ID>')
    .description('send a test now; exits 1 unless it was delivered')
    .action(async (id: string) => {
      const result = await call('notification.test', { id });
      if (!result.ok) throw new PtylineError('unreachable', `The test was not delivered. ${result.text}`);
      invocation.result(result, result.text);
    });

  webhook
    .command('remove')
    .alias('rm')
    .argument('<ID>')
    .description('remove a webhook')
    .action(async (id: string) => invocation.result(await call('notification.remove', { id }), `Removed ${id}.`));

  const show = (list: { allowed: string[] }): void => {
    invocation.result(list, ...list.allowed);
    if (list.allowed.length === 0 && !invocation.options.json) invocation.note('No private address is allowed.');
  };
  webhook
    .command('allow')
    .argument('[ADDRESS]', 'an IP address, one with a port, or a network such as 10.0.0.0/24')
    .description("let everyone's webhooks and push go to a private address, or list those allowed; for relay admins")
    .action(async (network?: string) =>
      show(await (network === undefined ? call('notification.allowed', {}) : call('notification.allow', { network }))),
    );
  webhook
    .command('disallow')
    .argument('<ADDRESS>')
    .description('take a private address off that list')
    .action(async (network: string) => show(await call('notification.disallow', { network })));
}
