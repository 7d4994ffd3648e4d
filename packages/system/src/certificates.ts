import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { PtylineError } from '@ptyline/protocol';

const UNREADABLE: Record<string, string> = {
  ENOENT: 'there is no such file',
  EACCES: 'permission denied. Let this user read it, or give a copy',
  EISDIR: 'it is a directory',
};

/** `what` names the file in an error. */
export function readTlsFile(what: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    throw new PtylineError('invalid_input', `Cannot read the ${what} ${path}: ${UNREADABLE[code] ?? message}.`);
  }
}

/** Every certificate in a PEM file, or the one in a DER file. */
export function readCertificates(what: string, path: string): [X509Certificate, ...X509Certificate[]] {
  const bytes = readTlsFile(what, path);
  const [first = bytes, ...rest] =
    bytes.toString().match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  try {
    return [new X509Certificate(first), ...rest.map((block) => new X509Certificate(block))];
  } catch {
    const found = bytes.includes('PRIVATE KEY')
      ? 'a private key and no certificate'
      : 'no certificate that can be read';
    throw new PtylineError(
      'invalid_input',
      `The ${what} ${path} holds ${found}. Give a file that has "-----BEGIN CERTIFICATE-----".`,
    );
  }
}

/** The host names and addresses that a certificate is for. */
export function namesIn({ subjectAltName = '' }: X509Certificate): string[] {
  return [...subjectAltName.matchAll(/(?:DNS|IP Address):([^,\s]+)/g)].map(([, name = '']) => name);
}

export function covers(certificate: X509Certificate, host: string): boolean {
  return (isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host)) !== undefined;
}

/** Why it is not valid now, as in "expired on 2026-01-31 12:00 UTC"; null if it is. */
export function outOfDate({ validFrom, validTo }: X509Certificate): string | null {
  const minute = (time: string): string => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  if (Date.parse(validTo) < Date.now()) return `expired on ${minute(validTo)}`;
  return Date.parse(validFrom) > Date.now() ? `is not valid before ${minute(validFrom)}` : null;
}
