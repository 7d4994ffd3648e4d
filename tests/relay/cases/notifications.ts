import { receiver } from '../../support/receivers.ts';
import { AGENTS, callers, LISTERS, MEMBERS, one, OPERATORS, stack, USERS } from './cast.ts';

let listening;
function listener() {
  return (listening ??= receiver(stack).then(async (made) => {
    await stack.owner.call('notification.allow', { network: made.network });
    return made;
  }));
}

/** With no kinds, so that the other cases send nothing. */
const webhook = async (more) => ({ url: (await listener()).inbox().url, kinds: [], ...more });
const NETWORK = { network: '127.0.0.1:1' };

const made = {};
/** The operator's own, or one of the owner's for the workspace. It is new only for a caller who may use it up. */
const existing =
  (workspace) =>
  async ({ allowed }) => {
    const maker = workspace ? stack.owner : callers.operator;
    const add = async () => ({ id: (await maker.call('notification.webhook', await webhook({ workspace }))).id });
    return allowed ? add() : (made[workspace] ??= await add());
  };
const concealed = Object.fromEntries(USERS.map((name) => [name, 'not_found']));
const managing = ['configure', 'test', 'remove'].flatMap((verb) => [
  [`notification.${verb} one's own`, { may: ['operator'], told: concealed, input: existing() }],
  [`notification.${verb} a workspace's`, { may: ['workspace-admin'], told: concealed, input: existing('ops') }],
]);

export default {
  'notification.send to oneself': { may: LISTERS, input: () => ({ text: 'done' }) },
  'notification.send about a session': {
    may: [...MEMBERS, ...AGENTS, 'local'],
    hides: true,
    input: () => ({ text: 'done', ...one() }),
  },
  'notification.send to everyone': {
    may: [...OPERATORS, 'auto'],
    hides: true,
    input: () => ({ text: 'done', workspace: 'ops' }),
  },
  'notification.list': { may: USERS },
  'notification.key': { may: USERS },
  'notification.subscribe': {
    may: USERS,
    input: async () => ({ ...(await listener()).device().subscription, kinds: [] }),
  },
  'notification.webhook for oneself': { may: USERS, input: () => webhook() },
  'notification.webhook for a workspace': {
    may: ['workspace-admin'],
    hides: true,
    input: () => webhook({ workspace: 'ops' }),
  },
  ...Object.fromEntries(managing),
  'notification.allowed': { may: ['relay-admin'] },
  'notification.allow': { may: ['relay-admin'], input: () => NETWORK },
  'notification.disallow': {
    may: ['relay-admin'],
    input: async ({ allowed }) => (allowed && (await stack.owner.call('notification.allow', NETWORK)), NETWORK),
  },
};
