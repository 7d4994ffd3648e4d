import { AGENTS, fresh, MEMBERS, one, OPERATORS, READERS, stack } from './cast.ts';

const ops = { workspace: 'ops' };
/** Each attempt makes the same fact again, so they never add up to the limit. */
const fact = async () => {
  const { id, version } = await stack.owner.call('memory.remember', { ...ops, text: 'a fact' });
  return { ...ops, fact: id, version, text: 'a fact' };
};

export default {
  'session.context': { may: READERS, hides: true, input: one },
  'memory.get': { may: [...MEMBERS, ...AGENTS], hides: true, input: () => ops },
  'memory.instruct': {
    may: ['workspace-admin'],
    hides: true,
    input: async () => ({
      ...ops,
      text: 'Be brief.',
      version: (await stack.owner.call('memory.get', ops)).instructions.version,
    }),
  },
  'memory.remember': { may: [...OPERATORS, 'auto'], hides: true, input: () => ({ ...ops, text: fresh() }) },
  'memory.edit': { may: OPERATORS, hides: true, input: fact },
  'memory.keep': { may: OPERATORS, hides: true, input: fact },
  'memory.forget': { may: OPERATORS, hides: true, input: fact },
};
