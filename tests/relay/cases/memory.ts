import { AGENTS, fresh, MEMBERS, one, OPERATORS, READERS, shell, stack } from './cast.ts';
import { withProvider } from './conversations.ts';

const ops = { workspace: 'ops' };
/** Each attempt makes the same fact again, so they never add up to the limit. */
const fact = async () => {
  const { id, version } = await stack.owner.call('memory.remember', { ...ops, text: 'a fact' });
  return { ...ops, fact: id, version, text: 'a fact' };
};

export default {
  'session.context': { may: READERS, hides: true, input: one },
  'recording.summarise': { may: MEMBERS, hides: true, input: () => withProvider({ recording: shell }) },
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
