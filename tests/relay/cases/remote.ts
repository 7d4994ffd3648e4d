import { fresh, OPERATORS, READERS, sshd, stack } from './cast.ts';

let made, ran;
const own = {};
const add = () => stack.owner.call('ssh.add', { workspace: 'ops', host: 'rig', name: fresh(), target: sshd.address });
const command = async () => ({ profile: (await (made ??= add())).id, command: 'true' });
const finished = async (by = stack.owner) => (await by.call('ssh.run', await command())).runId;

export default {
  'ssh.run': { may: [...OPERATORS, 'auto'], hides: true, input: command },
  'ssh.input': {
    may: [...OPERATORS, 'auto'],
    hides: true,
    input: async ({ name, allowed, call }) => ({
      run: await (allowed ? (own[name] ??= finished({ call })) : (ran ??= finished())),
      offset: 0,
    }),
  },
  'ssh.output': {
    may: READERS,
    hides: true,
    input: async () => ({ run: await (ran ??= finished()), stream: 'stdout' }),
  },
};
