import { appCode, turnOnTotp } from '../../support/totp.ts';
import { codeOf, rest } from '../../support/wire.ts';
import { ANYONE, fresh, PASSWORD, provider, stack, USERS, visitor } from './cast.ts';

const open = (method, input, login) => rest(stack.url, method, input, login);
const pairing = () => open('pairing.begin', { label: 'a test' });
const pairingCode = async ({ allowed }) => ({ code: allowed ? (await pairing()).code : 'AAAA-AAAA' });
const providerAnswer = ({ allowed }) => (allowed ? provider.visit(fresh()) : { flow: 'none', query: '' });

async function secondDevice({ call, allowed }) {
  if (!allowed) return { device: 'none' };
  const label = fresh();
  await open('auth.redeem', { code: codeOf((await call('auth.link', {})).link), label });
  return { device: label };
}

/** The secrets of callers whose app has a code left to give. */
const apps = new Map();
const isOn = async ({ call }) => (await call('account.describe', {})).totp !== null;

async function turnOff(caller) {
  if (await isOn(caller)) await stack.owner.call('totp.reset', { user: caller.name });
}

async function secondStep(caller) {
  if (!caller.allowed) return { totp: '000000' };
  const known = apps.get(caller.name);
  if (apps.delete(caller.name) && (await isOn(caller))) return { totp: appCode(known, 1) };
  await turnOff(caller);
  const { secret, recoveryCodes } = await turnOnTotp(caller.call, PASSWORD);
  apps.set(caller.name, secret);
  return { totp: recoveryCodes[0] };
}

export default {
  'account.describe': { may: USERS },
  'device.list': { may: USERS },
  'device.signOut': { may: USERS, input: secondDevice },
  'device.signOutOthers': { may: USERS },

  'pairing.begin': { may: ANYONE },
  'pairing.describe': { may: USERS, input: pairingCode },
  'pairing.answer': { may: USERS, input: async (caller) => ({ ...(await pairingCode(caller)), approve: false }) },
  'pairing.wait': {
    may: ANYONE,
    async input() {
      const { code, secret } = await pairing();
      await open('pairing.answer', { code, approve: true }, visitor);
      return { secret };
    },
  },

  'totp.begin': { may: USERS },
  'totp.confirm': {
    may: USERS,
    async input(caller) {
      if (!caller.allowed) return { totp: '000000' };
      await turnOff(caller);
      apps.set(caller.name, (await caller.call('totp.begin', {})).secret);
      return { totp: appCode(apps.get(caller.name)), current: PASSWORD };
    },
  },
  'totp.disable': { may: USERS, input: secondStep },
  'totp.renew': { may: USERS, input: secondStep },
  'totp.reset': {
    may: ['relay-admin'],
    async input({ allowed }) {
      if (!allowed) return { user: 'colleague' };
      const { login } = await open('sso.finish', await provider.visit(fresh()));
      await turnOnTotp((method, input) => open(method, input, login));
      return { user: login.user.name };
    },
  },

  // After the cases above, which cost a hash at each call once the callers have passwords.
  'auth.password': { may: USERS, input: () => ({ current: PASSWORD, password: PASSWORD }) },

  'sso.describe': { may: ANYONE },
  'sso.begin': { may: ANYONE },
  'sso.finish': { may: ANYONE, input: providerAnswer },
  'sso.connect': { may: USERS, input: providerAnswer },
  'sso.disconnect': {
    may: USERS,
    async input({ call, allowed }) {
      if (allowed && !(await call('auth.whoami', {})).hasPassword) await call('auth.password', { password: PASSWORD });
      return {};
    },
  },
};
