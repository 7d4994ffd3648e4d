import { createPrivateKey } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { readCertificate } from '../../services/relay/src/transport/certificate.ts';
import { makeAuthority } from '../support/authority.ts';

const directory = mkdtempSync(join(tmpdir(), 'ptyline-'));
afterAll(() => rmSync(directory, { recursive: true }));

const authority = makeAuthority(directory);
const good = authority.issue();
const [cert, key, ca] = [good.cert, good.key, authority.ca].map((file) => readFileSync(file, 'utf8'));
const file = (name, text) => (writeFileSync(join(directory, name), text), join(directory, name));
const locked = createPrivateKey(key).export({ type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'x' });

test.each([
  ['does not belong to the certificate', { key: authority.issue().key }],
  ['expired on', authority.issue('localhost', -1)],
  ['is not valid before', authority.issue('localhost', 100)],
  ['there is no such file', { key: join(directory, 'none') }],
  ['it is a directory', { cert: directory }],
  ['holds a private key and no certificate', { cert: good.key, key: good.cert }],
  ['holds no certificate', { cert: file('empty', '') }],
  ['holds no private key', { key: good.cert }],
  ['has a passphrase', { key: file('locked', locked) }],
  ['must come first', { cert: file('backwards', ca + cert) }],
])('TLS files are refused with "%s"', (message, wrong) => {
  expect(() => readCertificate({ ...good, ...wrong })).toThrow(message);
});

test('one file may hold the key and the chain, as Windows saves it', () => {
  const both = file('both', `\ufeff${key}${cert}${ca}`.replaceAll('\n', '\r\n'));
  expect(readCertificate({ cert: both, key: both }).pem.cert.match(/BEGIN/g)).toHaveLength(2);
});
