import { post } from '@ptyline/client';
import type { Output } from '@ptyline/protocol';
import { RELAY_URL } from '../address.ts';

export function inspect(code: string): Promise<Output<'auth.inspect'>> {
  return code
    ? post(RELAY_URL, 'auth.inspect', { code })
    : Promise.reject(new Error('This link is cut short: the part after # is missing.'));
}
