import type { Output } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { callRelay } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { TOTP_QUESTION, untilAccepted } from '../signin/ways.ts';

export function addTotpCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const askCode = async (): Promise<{ totp: string }> => ({ totp: await withPrompts((ask) => ask(TOTP_QUESTION)) });
  const showRecoveryCodes = (issued: Output<'totp.renew'>, news: string): void => {
    if (!invocation.options.json)
      invocation.note(
        `${news} Keep these recovery codes away from your phone. Each works once, and they are shown only now.`,
      );
    invocation.result(issued, ...issued.recoveryCodes);
  };

  const totp = examples(
    program.command('totp').description('two-step sign-in, with codes from an authenticator app'),
    'ptyline totp status',
    'ptyline totp on',
    'ptyline totp off',
    'ptyline totp recovery-codes',
    'ptyline totp reset reviewer',
  );
  totp
    .command('status', { isDefault: true })
    .description('say whether it is on')
    .action(async () => {
      const { totp: on } = await call('account.describe', {});
      invocation.result(
        { on: on !== null, ...on },
        on
          ? `Two-step sign-in is on. Recovery codes left: ${on.recoveryCodesLeft}.`
          : 'Two-step sign-in is off. Turn it on with: ptyline totp on',
      );
    });
  totp
    .command('on')
    .description('add an authenticator app, and print your recovery codes')
    .action(async () => {
      const { hasPassword } = await call('auth.whoami', {});
      const { secret, uri } = await call('totp.begin', {});
      (await import('../qr.ts')).showQr(invocation, uri);
      invocation.note(`Add this key to an authenticator app: ${secret}`);
      // Starting over would make a new key, and leave a dead one in the app.
      const issued = await withPrompts((ask) =>
        untilAccepted(async () =>
          call('totp.confirm', {
            current: hasPassword ? await ask('Current password', true) : undefined,
            totp: await ask('Code from the app'),
          }),
        ),
      );
      showRecoveryCodes(issued, 'Two-step sign-in is on.');
    });
  totp
    .command('off')
    .description('turn it off, with a code')
    .action(async () => invocation.result(await call('totp.disable', await askCode()), 'Two-step sign-in is off.'));
  totp
    .command('recovery-codes')
    .description('replace your recovery codes, with a code')
    .action(async () => showRecoveryCodes(await call('totp.renew', await askCode()), 'The old codes no longer work.'));
  totp
    .command('reset')
    .argument('<USER>')
    .description('turn it off for someone who has lost their app and codes; for relay admins, and audited')
    .action(async (user: string) => {
      const reset = await call('totp.reset', { user });
      invocation.result(reset, `Two-step sign-in is off for ${reset.name}.`);
    });
}
