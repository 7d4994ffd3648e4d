import { mockModels } from '../../support/models.ts';
import { MEMBERS, stack, USERS } from './cast.ts';

const ADMIN = ['relay-admin'];
let started;

async function choice() {
  const { provider, url, model, key } = await (started ??= mockModels().then((models) => {
    stack.onClose(models.close);
    return models;
  }));
  return { provider, url, model, key };
}

export default {
  'assistant.status': { may: USERS },
  'assistant.status in a workspace': { may: MEMBERS, hides: true, input: () => ({ workspace: 'ops' }) },
  'assistant.models': { may: USERS },
  'assistant.usage': { may: USERS },
  'assistant.enable': { may: ['workspace-admin'], hides: true, input: () => ({ workspace: 'ops', enabled: true }) },
  'assistant.settings': { may: ADMIN },
  'assistant.reset': { may: ADMIN },
  'assistant.configure': { may: ADMIN, input: choice },
  'assistant.test': { may: ADMIN, input: choice },
};
