import { hostname } from 'node:os';
import { toName, type RunningRelay } from '@ptyline/system';
import { actorOf, type UserRow } from '../access/principal.ts';
import { lookUpHost } from '../hosts/directory.ts';
import type { Relay } from '../relay.ts';
import { change, type Db } from '../store/store.ts';
import { issueCode, issueLink } from './codes.ts';
import { createUser, findOwner } from './directory.ts';
import { createLogin } from './logins.ts';

/** The first run creates the owner. */
export async function ensureOwner(relay: Relay, name: string): Promise<Pick<RunningRelay, 'firstRun' | 'owner'>> {
  const { db, audit } = relay;
  const existing = await findOwner(db);
  let firstRun = false;
  const owner: UserRow =
    existing ??
    (await change(db, async (tx) => {
      // Another node may be starting too.
      const made = await findOwner(tx);
      if (made) return made;
      firstRun = true;
      const created = await createUser(tx, name, true);
      await audit.append(tx, [
        {
          actor: actorOf(created),
          action: 'user.add',
          subjectId: created.id,
          details: { name, admin: true, via: 'first run' },
        },
      ]);
      return created;
    }));

  const audited = <T>(action: string, work: (tx: Db) => Promise<T>, details = {}): Promise<T> =>
    change(db, async (tx) => {
      await audit.append(tx, [{ actor: actorOf(owner), action, details: { ...details, via: "the relay's console" } }]);
      return work(tx);
    });

  return {
    firstRun,
    owner: {
      loginLink: async () => (await audited('auth.link', (tx) => issueLink(tx, relay.url, 'start', owner.id))).link,
      login: () => audited('auth.login', (tx) => createLogin(relay, tx, owner, "CLI on the relay's machine")),
      async enrolmentCode(hostId) {
        if (hostId && (await lookUpHost(db, hostId))) return null;
        const machine = toName(hostname().split('.')[0] ?? '', 'host');
        let hostName = machine;
        for (let number = 2; await lookUpHost(db, hostName); number++) hostName = `${machine}-${number}`;
        return (
          await audited('host.enroll', (tx) => issueCode(tx, 'enrolment', owner.id, hostName), { name: hostName })
        ).code;
      },
    },
  };
}
