import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { callRelay } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { forgetLogin } from '../login.ts';
import { localTime } from '../time.ts';

export function addDeviceCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);
  const devices = examples(
    program
      .command('devices')
      .alias('device')
      .description('list the devices that are signed in as you, add a phone, or sign one out'),
    'ptyline devices list',
    'ptyline devices add',
    "ptyline devices sign-out 'Safari on iPhone'",
    'ptyline devices sign-out --others',
  );

  devices
    .command('list', { isDefault: true })
    .alias('ls')
    .description('list them, the last used first')
    .action(async () =>
      invocation.table(
        await call('device.list', {}),
        {
          ID: ({ id }) => id,
          NAME: ({ name, current }) => (current ? `${name} (this device)` : name),
          'LAST USED': ({ online, lastUsedAt }) => (online ? 'now' : localTime(lastUsedAt)),
          'SIGNED IN': ({ createdAt }) => localTime(createdAt),
        },
        'No device is signed in as you. Tokens are listed by: ptyline token list',
      ),
    );

  devices
    .command('add')
    .description('show a QR code that signs a phone in as you')
    .action(async () => {
      const made = await call('auth.link', { phone: true });
      (await import('../qr.ts')).showQr(invocation, made.link);
      invocation.result(made, made.link);
      if (invocation.options.json) return;
      invocation.note(`Whoever scans or opens this is signed in as ${made.name}. It works once, for 5 minutes.`);
      if (made.warning) invocation.note(made.warning);
    });

  devices
    .command('sign-out')
    .argument('[DEVICE]', 'an id or a name')
    .description('sign a device out, and cut its views at once')
    .option('--others', 'every device but this one')
    .action(async (device: string | undefined, { others = false }: { others?: boolean }) => {
      if (others === (device !== undefined))
        throw usage('Name one device, or give --others. List them with: ptyline devices');
      if (device === undefined) {
        const { count } = await call('device.signOutOthers', {});
        return invocation.result({ count }, `Signed out ${count} other device${count === 1 ? '' : 's'}.`);
      }
      const own = (await call('device.list', {})).find(({ current }) => current);
      const out = await call('device.signOut', { device });
      if (out.id === own?.id && !invocation.env.PTYLINE_TOKEN) forgetLogin(invocation.home);
      invocation.result(out, `Signed out ${out.name}.`);
    });
}
