import { expect, test } from 'vitest';
import { formatSshAddress, parseSshAddress, sshFields } from './ssh-address.ts';

test.each([
  ['db', null, 'db', null],
  [' deploy@db.example:2222\n', 'deploy', 'db.example', 2222],
  ['ssh deploy@db', 'deploy', 'db', null],
  ['ssh://me%40corp@10.0.0.1:22/', 'me@corp', '10.0.0.1', 22],
  ['me@corp.example@gate', 'me@corp.example', 'gate', null],
  ['root@2001:db8::22', 'root', '2001:db8::22', null],
  ['[::1]:2222', null, '::1', 2222],
  ['SSH://[::1]', null, '::1', null],
])('%j is an address', (text, user, target, port) => {
  expect(parseSshAddress(text)).toEqual({ user, target, port });
  expect(parseSshAddress(formatSshAddress({ user, target, port }))).toEqual({ user, target, port });
});

test('no field can hold an option, a token or shell syntax', () => {
  const hostile = ['-oProxyCommand=x', ...[...' \t\n\0\'"`$%;&|<>(){}\\*?!#=~'].map((each) => `a${each}b`)];
  for (const text of hostile) {
    for (const address of [text, `${text}@db`, `me@${text}`, `[${text}]:22`, `fe80::1%${text}`]) {
      expect(() => parseSshAddress(address), address).toThrow('Write the address');
      expect(sshFields.jump.safeParse(`gate,${address}`).success, address).toBe(false);
    }
    expect(sshFields.user.safeParse(text).success, text).toBe(false);
  }
  expect(() => parseSshAddress('ssh -i key.pem me@db')).toThrow("an option of ssh's");
  for (const path of ['-i', 'key', '~root/key', '/%d/key', '/${HOME}', '/a"b', '/a\nb'])
    expect(sshFields.identity.safeParse(path).success, path).toBe(false);
  expect(sshFields.identity.parse("~/my keys/it's")).toBe("~/my keys/it's");
  expect(sshFields.jump.parse('ssh://me@gate:22, [::1]:23')).toBe('me@gate:22,[::1]:23');
});

test('a refusal names the cause, and repeats no password', () => {
  expect(() => parseSshAddress('db:70000')).toThrow('a port is');
  expect(() => parseSshAddress('ssh://me:hunter2@db')).toThrow(/^(?!.*hunter2).*a password is given apart/);
});
