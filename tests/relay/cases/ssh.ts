import { AGENTS, fresh, OPERATORS, sshd, stack, USERS } from './cast.ts';

const where = { workspace: 'ops', host: 'rig' };
const settings = () => ({ ...where, name: fresh(), target: sshd.address });
const made = async () => ({ profile: (await stack.owner.call('ssh.add', settings())).id });
let kept;
const profile = () => (kept ??= made());
const operators = { may: OPERATORS, hides: true };

export default {
  'ssh.list': { may: [...USERS, ...AGENTS] },
  'ssh.list of a workspace': { ...operators, may: [...OPERATORS, 'auto'], input: () => ({ workspace: 'ops' }) },
  'ssh.add': { ...operators, input: settings },
  'ssh.edit': { ...operators, input: async () => ({ ...(await profile()), name: fresh() }) },
  'ssh.remove': { ...operators, input: made },
  'ssh.test': { ...operators, input: profile },
  'ssh.trust': { ...operators, input: async () => ({ ...(await profile()), fingerprint: sshd.fingerprint }) },
  'ssh.offers': { ...operators, input: () => where },
  'ssh.import': { ...operators, input: () => where },
};
