import { expect, test } from 'vitest';
import { mayDial, readNetwork } from './addresses.ts';

const words = (text) => text.trim().split(/\s+/);

test('private addresses are refused, however they are written', () => {
  const addresses = words(`0.0.0.0 10.1.2.3 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16
    169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255
    :: ::1 0:0:0:0:0:0:0:1 ::ffff:127.0.0.1 ::ffff:7f00:1 ::FFFF:A9FE:A9FE ::127.0.0.1 64:ff9b::a00:1 64:ff9b::10.0.0.1
    64:ff9b::1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%lo fec0::1 ff02::1
    localhost 2130706433`);
  expect(addresses.filter((address) => mayDial(address, 443, []))).toEqual([]);
});

test('public addresses need no allowing', () => {
  const addresses = words(`1.1.1.1 9.255.255.255 11.0.0.0 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
    2606:4700::1111 2001:4860::1 ::ffff:1.1.1.1 64:ff9b::101:101`);
  expect(addresses.filter((address) => !mayDial(address, 443, []))).toEqual([]);
});

test.each([
  ['10.0.0.5', '10.0.0.5', 80, true],
  ['10.0.0.5', '::ffff:10.0.0.5', 80, true],
  ['10.0.0.5', '10.0.0.6', 80, false],
  ['10.0.0.5:8065', '10.0.0.5', 8065, true],
  ['10.0.0.5:8065', '10.0.0.5', 22, false],
  ['10.0.0.0/24', '10.0.0.255', 80, true],
  ['10.0.0.0/24', '10.0.1.0', 80, false],
  ['[fd00::1]:80', 'fd00:0::1', 80, true],
  ['fd00::/8', 'fe80::1', 80, false],
  ['::/0', '127.0.0.1', 80, false],
])('with %s allowed, %s port %i: %s', (entry, address, port, expected) => {
  expect(mayDial(address, port, [readNetwork(entry)])).toBe(expected);
});

test('an entry has one stored form, and is never a name', () => {
  expect(words('[FD00:0::1]:080 [::1] ::ffff:a00:5').map(readNetwork)).toEqual(['[fd00::1]:80', '::1', '10.0.0.5']);
  for (const bad of words('localhost example.com:80 10.0.0/8 10.0.0.0/33 10.0.0.1:0 10.0.0.1:65536 10.0.0.0/8:80'))
    expect(() => readNetwork(bad), bad).toThrow('Give an IP address');
});
