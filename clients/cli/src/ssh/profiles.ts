import { resolve } from 'node:path';
import type { Client } from '@ptyline/client';
import { formatSshAddress, parseSshAddress, PtylineError, toPtylineError, type Input } from '@ptyline/protocol';
import type { Command } from 'commander';
import { wholeNumber } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { enrolmentHere } from '../placement.ts';
import { withPrompts } from '../prompt.ts';
import { isAttended, withHostKey } from './host-key.ts';

export interface Flags {
  name?: string;
  target?: string | undefined;
  host?: string;
  workspace?: string;
  user?: string;
  port?: number | '';
  jump?: string;
  identity?: string;
  password?: string | true;
  passphrase?: string | true;
  passwordStdin?: true;
  passphraseStdin?: true;
  forgetSecret?: true;
  test?: boolean;
}

/** The short flags are ssh's own. */
export function withSettings(command: Command): Command {
  const secret = (kind: string, what: string): void => {
    const option = command.createOption(`--${kind}`, `store ${what}, from a prompt or stdin`);
    // A value is taken only to be refused: it would otherwise be read as a name, or repeated in an error.
    option.optional = true;
    command.addOption(option).addOption(command.createOption(`--${kind}-stdin`).hideHelp());
  };
  command
    .option('-l, --user <USER>', 'the user there')
    .option('-p, --port <N>', 'its port', (text) => (text === '' ? text : wholeNumber(text)))
    .option('-J, --jump <SERVERS>', 'jump hosts, as for ssh -J')
    .option('-i, --identity <FILE>', 'a private key on the host');
  secret('password', 'a password');
  secret('passphrase', "the key's passphrase");
  return command;
}

/** The host that `--host` names, or this machine. */
export async function chooseHost(invocation: Invocation, client: Client, host: string | undefined): Promise<string> {
  const chosen = host ?? enrolmentHere(invocation, client)?.hostId;
  if (chosen !== undefined) return chosen;
  const names = (await client.call('host.list', {})).map(({ name }) => name);
  const others = names.length > 0 ? `Name the one that dials with --host (${names.join(', ')}), or enrol` : 'Enrol';
  throw new PtylineError(
    'not_found',
    `This machine is not a host of this relay. ${others} it with: ptyline host enroll --name NAME --here`,
  );
}

async function settingsOf(invocation: Invocation, client: Client, host: string, flags: Flags) {
  if (typeof flags.password === 'string' || typeof flags.passphrase === 'string')
    throw usage(
      'Others can read arguments, so a secret is never one. Put its option last, then type it or pipe it in.',
    );
  const [kind, other] = (['password', 'passphrase'] as const).filter((each) => flags[each] ?? flags[`${each}Stdin`]);
  if (other) throw usage('A profile stores a password or a passphrase, not both.');
  const here = enrolmentHere(invocation, client);
  const isHere = host === here?.hostId || host.toLowerCase() === here?.name.toLowerCase();
  const { user, port, jump, identity } = flags;
  const cleared = <T>(value: T | ''): T | null => (value === '' ? null : value);
  const question = kind === 'password' ? 'Password' : 'Passphrase';
  return {
    user: cleared(user),
    port: cleared(port),
    jump: cleared(jump),
    identity: identity && isHere && !identity.startsWith('~') ? resolve(identity) : cleared(identity),
    ...(kind && { [kind]: await withPrompts((ask) => ask(question, true)) }),
  };
}

export function addProfile(
  invocation: Invocation,
  what: { name?: string; target: string },
  flags: Flags,
): Promise<void> {
  return using(connectRelay(invocation), async (client) => {
    // Before a secret is typed for nothing.
    parseSshAddress(what.target);
    const host = await chooseHost(invocation, client, flags.host);
    const settings = await settingsOf(invocation, client, host, flags);
    const added = await client.call('ssh.add', { ...what, host, workspace: flags.workspace, ...settings });
    const { id, name, workspace } = added;
    invocation.result(added, `Added ${name} to ${workspace}: ${formatSshAddress(added)}, dialled by ${added.host}.`);
    if (flags.test && isAttended(invocation))
      await testProfile(invocation, client, { profile: id }).catch((error: unknown) =>
        invocation.note(toPtylineError(error).message, `The profile is kept. Try again with: ptyline ssh test ${name}`),
      );
  });
}

export function editProfile(invocation: Invocation, profile: string, flags: Flags): Promise<void> {
  const { workspace, ...changes } = flags;
  if (Object.values(changes).every((value) => value === undefined))
    throw usage('Say what to change. See: ptyline ssh edit --help');
  return using(connectRelay(invocation), async (client) => {
    const before = (await client.call('ssh.list', { workspace })).find(
      ({ id, name }) => id === profile || name.toLowerCase() === profile.toLowerCase(),
    );
    const { name, target, host, forgetSecret } = changes;
    const settings = await settingsOf(invocation, client, host ?? before?.host ?? '', flags);
    const after = await client.call('ssh.edit', { profile, workspace, name, target, host, forgetSecret, ...settings });
    invocation.result(after, `${after.name} is now ${formatSshAddress(after)}, dialled by ${after.host}.`);
    if (before?.secret && !after.secret && !forgetSecret && !invocation.options.json)
      invocation.note(
        `Its ${before.secret} was for the old settings, and is forgotten. Store one with: ptyline ssh edit ${after.name} --${before.secret}`,
      );
  });
}

export async function testProfile(invocation: Invocation, client: Client, which: Input<'ssh.test'>): Promise<void> {
  const tested = await withHostKey(invocation, client, () => client.call('ssh.test', which));
  invocation.result(
    tested,
    `${tested.host} logged in to ${tested.name}. Open it with: ptyline new --ssh ${tested.name}`,
  );
}
