import { mockModels } from '../../support/models.ts';
import { OPERATORS, shell, stack } from './cast.ts';

const command = 'true';
let suggested, started;

/** An answer of the relay's owner, shared with the workspace. */
async function suggest() {
  const models = await mockModels();
  stack.onClose(models.close);
  models.otherwise = `\`\`\`sh\n${command}\n\`\`\``;
  const { provider, url, model, key } = models;
  await stack.owner.call('assistant.configure', { provider, url, model, key });
  const { id, conversation } = await stack.owner.call('turn.ask', { question: 'how?', workspace: 'ops' });
  await stack.owner.call('turn.wait', { turn: id });
  await stack.owner.call('conversation.update', { conversation, shared: true });
  return id;
}

/** Each who may call finds an empty prompt and a free lease. */
async function input({ allowed }) {
  const turn = await (suggested ??= suggest());
  if (!allowed) return { session: shell, turn, command };
  const session = await (started ??= stack.session('suggested', undefined, { host: 'rig' }).then(({ id }) => id));
  await stack.owner.call('lease.take', { session, force: true });
  await stack.owner.call('session.write', { session, data: '\x15' });
  await stack.owner.call('lease.release', { session });
  return { session, turn, command };
}

export default {
  'suggestion.insert': { may: OPERATORS, hides: true, input },
  'suggestion.run': { may: OPERATORS, hides: true, input },
};
