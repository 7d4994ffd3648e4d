import { PtylineError } from '@ptyline/protocol';
import type { KeyRotation } from '@ptyline/system';
import type { Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { inheritKeyring } from '../install/record.ts';
import type { Invocation } from '../invocation.ts';
import { loadBundle } from '../launch/service.ts';

const COPY = 'Copy it to any node that does not share the file, and to wherever you keep it for restoring.';

export function addKeyringCommands(program: Command, invocation: Invocation): void {
  async function rotation(): Promise<KeyRotation> {
    if (invocation.agent !== undefined)
      throw new PtylineError('forbidden', "An agent cannot change the relay's keys. That takes a person.");
    await inheritKeyring(invocation.home, invocation.env);
    return loadBundle<KeyRotation>('relay');
  }

  const keyring = examples(
    program.command('keyring').description("on the relay's machine: replace its signing and encryption keys"),
    'ptyline keyring rotate',
    'ptyline keyring rotate --in 1h',
    'ptyline keyring retire',
  );
  keyring
    .command('rotate')
    .description('add new keys; the earlier ones still read what they signed or encrypted')
    .option('--in <D>', 'when they come into use, if the file must first reach other nodes (default: now)', seconds)
    .action(async ({ in: delay = 0 }: { in?: number }) => {
      const added = (await rotation()).rotateKeys(invocation, delay);
      invocation.result(added, `${added.path} has new keys, in use ${delay ? `from ${added.from}` : 'now'}.`, COPY);
    });
  keyring
    .command('retire')
    .description('delete the earlier signing keys, which ends every login, token and host enrolment that they signed')
    .action(async () => {
      const done = (await rotation()).retireKeys(invocation);
      const next = 'Then restart each node, which ends the connections that are open.';
      if (done.retired === 0) invocation.result(done, 'The earlier signing keys were retired already.');
      else invocation.result(done, `${done.path} now has only its newest signing key.`, COPY, next);
    });
}
