import { AGENTS, asker, callers, fresh, MEMBERS, OPERATORS, stack, USERS } from './cast.ts';

/** The same one until it is answered. */
async function pending() {
  const start = { name: `asked-${pending.answered}`, host: 'rig', command: ['true', String(pending.answered)] };
  return (await asker.call('session.start', start).catch((error) => error)).handle;
}
pending.answered = 0;

async function answerable({ allowed }) {
  const id = await pending();
  if (allowed) pending.answered++;
  return { id };
}

async function remembered(caller) {
  const rules = () => stack.owner.call('approval.rules', {});
  if ((await rules()).length === 0)
    await stack.owner.call('approval.approve', { ...(await answerable({ ...caller, allowed: true })), remember: true });
  return { id: (await rules())[0].id };
}

const newAgent = async (call) => (await call('agent.create', { name: fresh(), workspace: 'ops' })).id;
const agentOfOperator = async ({ allowed }) => ({
  agent: allowed ? await newAgent(callers.operator.call) : 'bystander',
});

export default {
  'agent.create': { may: MEMBERS, hides: true, input: () => ({ name: fresh(), workspace: 'ops' }) },
  'agent.list': { may: USERS },
  'agent.policy to loosen': {
    may: ['operator'],
    hides: true,
    input: async (caller) => ({ ...(await agentOfOperator(caller)), workspace: 'ops', policy: 'auto' }),
  },
  'agent.policy to tighten': {
    may: ['operator', 'workspace-admin'],
    hides: true,
    input: async (caller) => ({ ...(await agentOfOperator(caller)), workspace: 'ops', policy: 'observe' }),
  },
  'agent.rotate': { may: ['operator'], told: { stranger: 'not_found' }, input: agentOfOperator },
  'agent.revoke': { may: ['operator', 'relay-admin'], hides: true, input: agentOfOperator },
  'approval.list': { may: [...USERS, ...AGENTS] },
  'approval.wait': {
    may: MEMBERS,
    hides: true,
    told: { observe: 'not_found', auto: 'not_found' },
    input: async () => ({ id: await pending(), timeoutMs: 0 }),
  },
  'approval.approve': { may: OPERATORS, hides: true, input: answerable },
  'approval.deny': { may: OPERATORS, hides: true, input: answerable },
  'approval.rules': { may: USERS },
  'approval.forget': { may: OPERATORS, hides: true, input: remembered },
};
