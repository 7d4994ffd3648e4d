import { AGENTS, fresh, LISTERS, MANAGERS, MEMBERS, one, OPERATORS, stack, start, target, USERS } from './cast.ts';

const CAST = '{"version": 2, "width": 80, "height": 24}\n[0, "o", "hello"]\n';

export default {
  'command.history': { may: LISTERS },
  'recording.list': { may: [...USERS, ...AGENTS] },
  ...Object.fromEntries(
    ['describe', 'timeline', 'read', 'text'].map((name) => [
      `recording.${name}`,
      { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ recording: target }) },
    ]),
  ),
  'recording.move': {
    may: MANAGERS,
    hides: true,
    input: async ({ allowed }) => ({
      recording: allowed ? (await stack.owner.call('session.stop', { session: await start() })).id : target,
      workspace: 'ops',
    }),
  },

  'recording.pause': { may: [...MANAGERS, 'local'], hides: true, input: one },
  'recording.resume': { may: [...MANAGERS, 'local'], hides: true, input: one },
  'recording.settings': { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ workspace: 'ops' }) },
  'recording.configure': { may: ['workspace-admin'], hides: true, input: () => ({ workspace: 'ops', record: true }) },
  'recording.delete': {
    may: ['workspace-admin'],
    hides: true,
    input: async ({ allowed }) => ({
      recording: allowed ? (await stack.owner.call('session.stop', { session: await start() })).id : target,
    }),
  },

  'recording.search': { may: [...USERS, ...AGENTS], input: () => ({ text: 'echo' }) },

  'recording.import': { may: OPERATORS, hides: true, input: () => ({ workspace: 'ops', name: fresh(), cast: CAST }) },
  'recording.export': { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ({ recording: target }) },
  'audit.export': { may: [...USERS, ...AGENTS] },

  'recording.eraseText': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ workspace: 'ops', text: 'never printed' }),
  },
  'recording.eraseStretch': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ recording: target, from: new Date(0).toISOString(), to: new Date(1).toISOString() }),
  },
};
