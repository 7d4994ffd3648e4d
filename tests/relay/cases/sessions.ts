import {
  callers,
  colleague,
  finished,
  fresh,
  LISTERS,
  MANAGERS,
  one,
  OPERATORS,
  READERS,
  shell,
  stack,
  start,
  target,
  TYPISTS,
} from './cast.ts';

const SIZE = { cols: 80, rows: 24 };
let channel = 0;

/** The shared session, with its lease free for a caller who would get that far. */
async function free({ allowed }, session = target) {
  if (allowed) await stack.owner.call('lease.take', { session, force: true });
  if (allowed) await stack.owner.call('lease.release', { session });
  return { session };
}

async function asked({ call, allowed }) {
  await free({ allowed });
  if (allowed) await call('lease.take', { session: target });
  if (allowed) await colleague.client.call('lease.request', { session: target });
  return { session: target, to: 'colleague' };
}

const attachment = () => ({ session: target, channel: ++channel, view: fresh(), ...SIZE });

async function ownView({ call, allowed }) {
  const input = attachment();
  if (allowed) await call('view.attach', input);
  return { channel: input.channel, ...SIZE };
}

const disposable = async ({ allowed }) => ({ session: allowed ? await start() : target });
const typing = (more) => async (caller) => ({ ...(await free(caller)), ...more });

async function command(caller) {
  if (caller.allowed) await stack.owner.call('session.wait', { session: shell, prompt: true });
  return { ...(await free(caller, shell)), command: 'true' };
}

async function takenOver({ call, allowed }) {
  await free({ allowed });
  if (allowed) await callers.auto.call('lease.take', { session: target });
  if (allowed) await call('lease.take', { session: target });
  return { session: target };
}

export default {
  'session.start': {
    may: TYPISTS,
    hides: true,
    input: ({ name }) => ({
      name: fresh(),
      host: 'rig',
      workspace: name === 'local' ? 'private' : 'ops',
      command: ['true'],
    }),
  },
  'session.start in private': {
    // An agent's own workspace stands in for a private one.
    may: ['host-owner', 'auto', 'local'],
    input: () => ({ name: fresh(), host: 'rig', command: ['true'] }),
  },
  'session.list': { may: LISTERS },
  'session.status': { may: READERS, hides: true, input: one },
  'session.view': { may: READERS, hides: true, input: one },
  'session.output': { may: READERS, hides: true, input: one },
  'session.wait': { may: READERS, hides: true, input: () => ({ session: target, timeoutMs: 0 }) },
  'session.write': { may: TYPISTS, hides: true, input: typing({ data: 'x' }) },
  'session.keys': { may: TYPISTS, hides: true, input: typing({ keys: ['x'] }) },
  'session.mouse': { may: TYPISTS, hides: true, input: typing({ action: 'click', row: 0, col: 0 }) },
  'session.signal': { may: TYPISTS, hides: true, input: typing({ signal: 'WINCH' }) },
  'session.resize': { may: TYPISTS, hides: true, input: typing(SIZE) },
  'session.step': {
    may: ['local'],
    input: () => ({ session: target, agent: 'inner', kind: 'command', phase: 'start', text: 'ls' }),
  },
  'session.rename': { may: [...MANAGERS, 'local'], hides: true, input: () => ({ session: target, name: fresh() }) },
  'session.move': { may: MANAGERS, hides: true, input: () => ({ session: target, workspace: 'ops' }) },
  'session.publish': { may: ['host-owner'], input: () => ({ session: target, host: 'rig' }) },
  'session.restart': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'session.stop': { may: [...MANAGERS, 'local'], hides: true, input: disposable },
  'audit.list': { may: LISTERS },
  'audit.verify': { may: ['relay-admin'] },
  'audit.head': { may: ['relay-admin'] },
  'backup.create': { may: ['relay-admin'] },
  'events.watch': { may: LISTERS },

  'lease.request': { may: TYPISTS, hides: true, input: free },
  'lease.take': { may: TYPISTS, hides: true, input: free },
  'lease.take by force': {
    may: [...MANAGERS, 'local'],
    hides: true,
    told: { auto: 'lease_held' },
    input: async () => ({
      session: (await stack.owner.call('lease.take', { session: target, force: true })).id,
      force: true,
    }),
  },
  'lease.grant': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.deny': { may: [...OPERATORS, 'local'], hides: true, input: asked },
  'lease.handBack': { may: [...OPERATORS, 'local'], hides: true, input: takenOver },
  'lease.release': { may: TYPISTS, hides: true, input: free },
  'view.attach': { may: READERS, hides: true, input: attachment },
  // These name a channel of the caller's own socket. Someone who cannot attach has none, so there is nothing to refuse.
  'view.update': { may: READERS, hides: true, unaudited: true, input: ownView },
  'view.refresh': { may: READERS, hides: true, unaudited: true, input: ownView },
  'view.detach': { may: READERS, hides: true, unaudited: true, input: ownView },

  'run.exec': { may: TYPISTS, hides: true, input: command },
  'run.start': { may: TYPISTS, hides: true, input: command },
  'run.status': { may: READERS, hides: true, input: () => ({ run: finished }) },
  'run.wait': { may: READERS, hides: true, input: () => ({ run: finished }) },
  'run.cancel': { may: TYPISTS, hides: true, input: () => ({ run: finished }) },
  'command.list': { may: READERS, hides: true, input: one },
};
