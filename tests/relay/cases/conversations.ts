import { mockModels } from '../../support/models.ts';
import { callers, MEMBERS, shell, stack, USERS } from './cast.ts';

const ASKER = ['operator'];
const others = USERS.filter((name) => !ASKER.includes(name));
/** A private conversation is hidden from admins too. */
const HIDDEN = { may: ASKER, told: Object.fromEntries(others.map((name) => [name, 'not_found'])) };
let started;

export async function withProvider(input) {
  const { provider, url, model, key } = await (started ??= mockModels().then((models) => {
    stack.onClose(models.close);
    return models;
  }));
  if (!(await stack.owner.call('assistant.status', {})).configured)
    await stack.owner.call('assistant.configure', { provider, url, model, key });
  return input;
}

async function answered(shared) {
  const { call } = callers.operator;
  const { id: turn, conversation } = await call('turn.ask', await withProvider({ question: 'why?', workspace: 'ops' }));
  await call('turn.wait', { turn });
  if (shared) await call('conversation.update', { conversation, shared });
  return { turn, conversation };
}

/** One conversation serves all who leave it as it is. */
function cases(method, field, { readers = false, changes = false, more } = {}) {
  const inputFor = (shared) => {
    return async ({ allowed }) => ({
      [field]: (await (changes && allowed ? answered(shared) : (made[shared] ??= answered(shared))))[field],
      ...more,
    });
  };
  return {
    [method]: { ...HIDDEN, input: inputFor(false) },
    [`${method} when shared`]: { may: readers ? MEMBERS : ASKER, hides: true, input: inputFor(true) },
  };
}
const made = {};

export default {
  'turn.ask about a session': {
    may: MEMBERS,
    hides: true,
    input: () => withProvider({ question: 'why?', session: shell }),
  },
  'turn.ask in a workspace': {
    may: MEMBERS,
    hides: true,
    input: () => withProvider({ question: 'why?', workspace: 'ops' }),
  },
  ...cases('turn.ask', 'conversation', { changes: true, more: { question: 'and then?' } }),
  ...cases('turn.wait', 'turn', { readers: true }),
  ...cases('turn.stop', 'turn'),
  ...cases('turn.retry', 'turn', { changes: true }),
  ...cases('turn.sent', 'turn'),
  'conversation.list': { may: USERS },
  'conversation.list in a workspace': { may: MEMBERS, hides: true, input: () => ({ workspace: 'ops' }) },
  ...cases('conversation.get', 'conversation', { readers: true }),
  ...cases('conversation.open', 'conversation', { readers: true }),
  'conversation.close': { may: USERS, input: () => ({ conversation: 'c_none' }) },
  ...cases('conversation.update', 'conversation', { more: { title: 'Renamed' } }),
  ...cases('conversation.delete', 'conversation', { changes: true }),
};
