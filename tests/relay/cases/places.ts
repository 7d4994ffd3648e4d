import { rest } from '../../support/wire.ts';
import { AGENTS, ANYONE, callers, enrolmentCode, fresh, LISTERS, newUser, stack, USERS } from './cast.ts';

async function openHost() {
  const { name } = await rest(stack.url, 'host.redeem', { code: await enrolmentCode() });
  await callers['host-owner'].call('workspace.allowHost', { workspace: 'ops', host: name });
  return name;
}

export default {
  'workspace.create': { may: USERS, input: () => ({ name: fresh() }) },
  'workspace.list': { may: [...USERS, ...AGENTS] },
  'workspace.add': {
    may: ['workspace-admin'],
    hides: true,
    input: () => ({ workspace: 'ops', user: 'visitor', role: 'observer' }),
  },
  'workspace.remove': {
    may: ['workspace-admin'],
    hides: true,
    input: async ({ allowed }) => ({ workspace: 'ops', user: allowed ? await newUser() : 'colleague' }),
  },
  'workspace.allowHost': { may: ['host-owner'], input: () => ({ workspace: 'ops', host: 'rig' }) },
  'workspace.denyHost': {
    may: ['host-owner'],
    input: async ({ allowed }) => ({ workspace: 'ops', host: allowed ? await openHost() : 'rig' }),
  },
  'host.enroll': { may: USERS, input: () => ({ name: fresh() }) },
  'host.redeem': { may: ANYONE, input: async () => ({ code: await enrolmentCode() }) },
  'host.list': { may: LISTERS },
  'host.remove': { may: ['host-owner'], input: async ({ allowed }) => ({ host: allowed ? await openHost() : 'rig' }) },
  'host.describe': { may: ['local'] },
  'host.ticket': { may: ['local'], input: () => ({ cwd: '/', env: {} }) },
  'host.join': {
    may: ['local'],
    onSpareHost: true,
    input: async () => ({ url: stack.url, code: await enrolmentCode() }),
  },
  'host.stop': { may: ['local'], onSpareHost: true },
};
