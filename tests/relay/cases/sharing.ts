import { codeOf, rest } from '../../support/wire.ts';
import { AGENTS, ANYONE, callers, fresh, MANAGERS, one, stack, target, USERS } from './cast.ts';

const invite = () => callers['session-owner'].call('invite.create', { session: target, control: true });
let made, guest;
const bySecret = async () => ({ secret: codeOf((made ??= await invite()).link), name: fresh() });
const waiting = async () => {
  guest ??= await rest(stack.url, 'invite.join', await bySecret());
  return { session: target, who: guest.actor.id };
};

// An expired token is to be refreshed, so that its user joins as themselves.
const PEOPLE = ANYONE.filter((name) => ![...AGENTS, 'an expired token'].includes(name));
const unseen = Object.fromEntries(USERS.map((name) => [name, 'not_found']));

export default {
  'invite.create': { may: MANAGERS, hides: true, input: one },
  'invite.list': { may: USERS },
  'invite.list of a session': { may: MANAGERS, hides: true, input: one },
  'invite.inspect': { may: PEOPLE, input: bySecret },
  'invite.join': { may: PEOPLE, input: bySecret },
  'guest.admit': { may: MANAGERS, hides: true, input: waiting },
  'guest.decline': { may: MANAGERS, hides: true, input: waiting },
  'invite.revoke': {
    may: MANAGERS,
    told: unseen,
    input: async ({ allowed }) => ({ id: (allowed ? await invite() : (made ??= await invite())).id }),
  },
};
