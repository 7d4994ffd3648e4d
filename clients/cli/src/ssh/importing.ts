import { describeOffer, shellWords, type SshOffer } from '@ptyline/protocol';
import { connectRelay, using } from '../connect.ts';
import { usage, type Invocation } from '../invocation.ts';
import { withPrompts } from '../prompt.ts';
import { isAttended } from './host-key.ts';
import { chooseHost } from './profiles.ts';

export interface ImportFlags {
  all?: true;
  host?: string;
  workspace?: string;
}

export function importProfiles(invocation: Invocation, named: string[], flags: ImportFlags): Promise<void> {
  if (flags.all && named.length > 0) throw usage('Give either aliases or --all.');
  return using(connectRelay(invocation), async (client) => {
    const where = { host: await chooseHost(invocation, client, flags.host), workspace: flags.workspace };
    let aliases = flags.all ? undefined : named;
    if (aliases?.length === 0) {
      const { file, offers } = await client.call('ssh.offers', where);
      const columns: Record<string, (offer: SshOffer) => string> = {
        ALIAS: ({ alias }) => alias,
        SERVER: (offer) => describeOffer(offer).server,
        PROFILE: (offer) => describeOffer(offer).state,
      };
      invocation.table(offers, columns, `${file} names no servers. Add one with: ptyline ssh add NAME USER@SERVER`);
      const fresh = offers.filter(({ state }) => state === 'new').map(({ alias }) => alias);
      if (fresh.length === 0 || invocation.options.json) return;
      if (!isAttended(invocation))
        return invocation.note(`Import them with: ptyline ${shellWords(invocation.args)} --all, or name some.`);
      const answer = (await withPrompts((ask) => ask('Import the new ones? [y/N, or some aliases]'))).trim();
      if (/^(no?)?$/i.test(answer)) return invocation.note('Nothing was imported.');
      aliases = /^(y|yes|all)$/i.test(answer) ? fresh : answer.split(/[\s,]+/).filter(Boolean);
    }
    const imported = await client.call('ssh.import', { ...where, aliases });
    const { names } = imported;
    invocation.result(imported, names.length > 0 ? `Imported ${names.join(', ')}.` : 'There is nothing new to import.');
  });
}
