import { execFileSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const DAY = 86_400_000;
const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes'];
const CONFIG = `[ca]
default_ca = own
[own]
database = index
serial = serial
new_certs_dir = .
certificate = ca.pem
private_key = ca.key
default_md = sha256
unique_subject = no
copy_extensions = copy
policy = policy
[policy]
commonName = supplied
`;

/** A private CA, whose certificate is `ca`. */
export function makeAuthority(parent) {
  const cwd = mkdtempSync(join(parent, 'ca-'));
  const openssl = (...args) => execFileSync('openssl', args, { cwd, stdio: 'pipe' });
  const time = (days) => new Date(Date.now() + days * DAY).toISOString().replace(/[-:T]|\.\d+/g, '');
  for (const [name, text] of Object.entries({ config: CONFIG, index: '', serial: '01' }))
    writeFileSync(join(cwd, name), text);
  openssl('req', '-x509', ...NEW_KEY, '-subj', '/CN=Test CA', '-keyout', 'ca.key', '-out', 'ca.pem');
  let issued = 0;
  return {
    ca: join(cwd, 'ca.pem'),
    /** It lasted 90 days, of which `days` are left. */
    issue(name = 'localhost', days = 60) {
      const [cert, key] = [join(cwd, `${++issued}.crt`), join(cwd, `${issued}.key`)];
      const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=DNS:${name}`];
      openssl('req', '-new', ...NEW_KEY, ...subject, '-keyout', key, '-out', 'request');
      const dates = ['-startdate', time(days - 90), '-enddate', time(days)];
      openssl('ca', '-batch', '-config', 'config', ...dates, '-in', 'request', '-out', cert);
      return { cert, key };
    },
  };
}
