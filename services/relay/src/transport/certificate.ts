import { createPrivateKey, type KeyObject, type X509Certificate } from 'node:crypto';
import { unwatchFile, watchFile } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { outOfDate, readCertificates, readTlsFile } from '@ptyline/system';
import type { Logger } from 'pino';

export interface TlsFiles {
  cert: string;
  key: string;
}

export interface Certificate {
  leaf: X509Certificate;
  /** The chain and its key. */
  pem: { cert: string; key: string };
}

/** Milliseconds between looks at the files. Renewal tools swap symbolic links, which only polling follows. */
const POLL = 1000;

const refuse = (message: string): PtylineError => new PtylineError('invalid_input', message);

export function readCertificate(files: TlsFiles): Certificate {
  const chain = readCertificates('TLS certificate', files.cert);
  const [[leaf], key] = [chain, readKey(files.key)];
  if (!leaf.checkPrivateKey(key))
    throw refuse(
      chain.some((each) => each.checkPrivateKey(key))
        ? `The relay's own certificate must come first in ${files.cert}, before those of its CA.`
        : `The TLS key ${files.key} does not belong to the certificate ${files.cert}. Give the two that were made together.`,
    );
  const stale = outOfDate(leaf);
  if (stale) throw refuse(`The TLS certificate ${files.cert} ${stale}. Renew it, or correct this machine's clock.`);
  const pem = { cert: chain.join(''), key: String(key.export({ type: 'pkcs8', format: 'pem' })) };
  try {
    createSecureContext(pem);
  } catch (error) {
    throw refuse(`The TLS certificate ${files.cert} cannot be used (${(error as Error).message}). Get a new one.`);
  }
  return { leaf, pem };
}

function readKey(path: string): KeyObject {
  const bytes = readTlsFile('TLS key', path);
  if (bytes.includes('ENCRYPTED'))
    throw refuse(`The TLS key ${path} has a passphrase. Make a copy without: openssl pkey -in KEY -out COPY`);
  try {
    return createPrivateKey(bytes);
  } catch {
    throw refuse(`The TLS key ${path} holds no private key. Give a file that has "-----BEGIN PRIVATE KEY-----".`);
  }
}

/** Calls `use` with each good certificate that the files come to hold. Returns the way to stop. */
export function followRenewals(
  files: TlsFiles,
  first: Certificate,
  logger: Logger,
  use: (renewed: Certificate) => void,
): () => void {
  let current = first;
  const look = (): void => {
    try {
      const found = readCertificate(files);
      if (found.pem.cert === current.pem.cert) return;
      use(found);
      current = found;
      logger.info({ validTo: found.leaf.validTo }, 'serving the renewed certificate');
    } catch (error) {
      logger.warn({ reason: toPtylineError(error).message }, 'keeping the certificate in use');
    }
  };
  const paths = [...new Set([files.cert, files.key])];
  for (const path of paths) watchFile(path, { interval: POLL, persistent: false }, look);
  // They may have changed while the relay started.
  look();
  return () => paths.forEach((path) => unwatchFile(path, look));
}
