/** Crockford's base 32, which has no look-alike characters. */
const DIGITS = '0123456789abcdefghjkmnpqrstvwxyz';

/** 80 random bits, after a prefix that says what kind of thing it names. */
export function newId(prefix: string): string {
  return `${prefix}_${Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => DIGITS.charAt(byte % 32)).join('')}`;
}
