import { dialFrom, trustAuthority } from '@ptyline/client/network';
import type { Command } from 'commander';
import type { Invocation } from './invocation.ts';

/** Gives every command its way to a relay: through a proxy, and trusting a private CA. */
export function addNetworkOption(program: Command, invocation: Invocation): void {
  program
    .option('--ca <FILE>', "trust this private CA for a relay's certificate, from now on")
    .hook('preAction', (_program, command) => {
      const { ca } = program.opts<{ ca?: string }>();
      const kept = ca === undefined ? null : trustAuthority(invocation.home, ca);
      if (kept && !invocation.options.json)
        invocation.note(`This CLI and host now trust ${ca}. To undo that, remove ${kept}.`);
      // A relay has rules of its own for where it sends requests.
      if (command.name() !== 'relay') dialFrom(invocation);
    });
}
