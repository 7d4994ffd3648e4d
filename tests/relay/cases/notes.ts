import { AGENTS, MEMBERS, OPERATORS, shell } from './cast.ts';

const ops = (more) => () => ({ workspace: 'ops', ...more });
const EMPTY_UPDATE = 'AAA=';

export default {
  'notes.read': { may: [...MEMBERS, ...AGENTS], hides: true, input: ops() },
  'notes.append': { may: [...OPERATORS, 'auto'], hides: true, input: ops({ text: 'a line' }) },
  'notes.quote': {
    may: [...OPERATORS, 'auto'],
    hides: true,
    input: () => ({ workspace: 'ops', recording: shell, text: 'shown' }),
  },
  'notes.open': { may: MEMBERS, hides: true, input: ops() },
  'notes.update': { may: OPERATORS, hides: true, input: ops({ update: EMPTY_UPDATE }) },
  'notes.select': { may: MEMBERS, hides: true, input: ops({ selection: null }) },
  'notes.close': { may: MEMBERS, hides: true, input: ops() },
};
