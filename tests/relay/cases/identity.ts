import { codeOf, rest } from '../../support/wire.ts';
import { ANYONE, colleague, fresh, LISTERS, newUser, PASSWORD, stack, USERS, visitor } from './cast.ts';

const loginCode = async () => codeOf((await rest(stack.url, 'auth.link', {}, visitor)).link);

export default {
  'auth.login': { may: ANYONE, input: () => ({ name: 'visitor', password: PASSWORD }) },
  'auth.inspect': { may: ANYONE, input: async () => ({ code: await loginCode() }) },
  'auth.redeem': { may: ANYONE, input: async () => ({ code: await loginCode() }) },
  'auth.refresh': { may: ANYONE, input: () => ({ refreshToken: visitor.refreshToken }) },
  'auth.renew': { may: USERS, input: ({ token }) => ({ token }) },
  'auth.logout': { may: USERS, usesUpToken: true },
  'auth.whoami': { may: LISTERS },
  'auth.link': { may: USERS },
  'user.add': { may: ['relay-admin'], input: () => ({ name: fresh() }) },
  'user.invite': { may: ['relay-admin'], input: () => ({ user: 'colleague' }) },
  'user.list': { may: USERS },
  'user.remove': {
    may: ['relay-admin'],
    input: async ({ allowed }) => ({ user: allowed ? await newUser() : 'colleague' }),
  },
  'token.create': { may: USERS },
  'token.create for another': { may: ['relay-admin'], input: () => ({ user: 'colleague' }) },
  'token.list': { may: USERS },
  'token.revoke': {
    may: USERS,
    input: async ({ call, allowed }) => ({ id: allowed ? (await call('token.create', {})).id : colleague.tokenId }),
  },
  "token.revoke of another's": {
    may: ['relay-admin'],
    input: async ({ allowed }) => ({
      id: allowed ? (await colleague.client.call('token.create', {})).id : colleague.tokenId,
    }),
  },
};
