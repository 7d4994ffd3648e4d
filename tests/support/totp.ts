import { createHmac } from 'node:crypto';

/** What an authenticator app shows, `steps` half-minutes from now. It follows RFC 6238 without the relay's library. */
export function appCode(secret, steps = 0) {
  const bits = [...secret].map((digit) =>
    'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(digit).toString(2).padStart(5, '0'),
  );
  const key = Buffer.from(
    bits
      .join('')
      .match(/.{8}/g)
      .map((byte) => parseInt(byte, 2)),
  );
  const counter = Buffer.alloc(8);
  counter.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + steps));
  const digest = createHmac('sha1', key).update(counter).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
}

/** Turns two-step sign-in on for whoever `call` calls as. */
export async function turnOnTotp(call, current) {
  const { secret } = await call('totp.begin', {});
  const first = appCode(secret);
  return { secret, first, ...(await call('totp.confirm', { totp: first, current })) };
}
