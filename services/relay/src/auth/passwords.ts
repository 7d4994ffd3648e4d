import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import { PtylineError } from '@ptyline/protocol';
import type { UserRow } from '../access/principal.ts';
import type { Relay } from '../relay.ts';
import { Limit } from '../shared/limit.ts';

/** One of OWASP's equivalent scrypt settings, with 32 MiB per hash. */
const COST = { N: 2 ** 15, r: 8, p: 3 };
const NO_PASSWORD = `scrypt$${COST.N}$${COST.r}$${COST.p}$$`;

function derive(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFKC'), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key),
    );
  });
}

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  return [
    'scrypt',
    COST.N,
    COST.r,
    COST.p,
    salt.toString('base64'),
    (await derive(password, salt, COST)).toString('base64'),
  ].join('$');
}

/** Checks passwords, and limits wrong guesses for each name from each address, and for each address in all. */
export class PasswordCheck {
  readonly #byName: Limit;
  readonly #byAddress: Limit;

  constructor(relay?: Relay) {
    this.#byName = new Limit(relay, 'passwords by name', { points: 5, duration: 60 });
    this.#byAddress = new Limit(relay, 'passwords by address', { points: 50, duration: 600 });
  }

  /** It takes as long when there is no hash, so that its time does not tell which names exist. */
  async matches(password: string, hash: string | null | undefined, name: string, address: string): Promise<boolean> {
    const nameKey = `${address} ${name.toLowerCase()}`;
    // Counting first makes guesses that are sent together count too.
    await this.#byName.admit(nameKey, 'Too many wrong passwords.');
    await this.#byAddress.admit(address, 'Too many wrong passwords.');
    const [, N, r, p, salt = '', key = ''] = (hash ?? NO_PASSWORD).split('$');
    const [given, wanted] = [
      await derive(password, Buffer.from(salt, 'base64'), { N: Number(N), r: Number(r), p: Number(p) }),
      Buffer.from(key, 'base64'),
    ];
    const right = given.length === wanted.length && timingSafeEqual(given, wanted);
    if (right) await Promise.all([this.#byName.clear(nameKey), this.#byAddress.refund(address)]);
    return right;
  }

  /** For a change that a stolen login must not make. A user with no password has none to give. */
  async mustBeCurrent(given: string | undefined, { name, passwordHash }: UserRow, address: string): Promise<void> {
    if (passwordHash && !(await this.matches(given ?? '', passwordHash, name, address)))
      throw new PtylineError('forbidden', 'The current password is wrong.');
  }
}
