import { handshake, type Way } from '@ptyline/client/network';
import { bareHost, covers, isLoopback, namesIn, outOfDate } from '@ptyline/system';
import { fail, ok, skip, warn, type Finding } from './finding.ts';

const DAY = 86_400_000;
/** A certificate this near its end, and in the last quarter of its life, has missed its renewal. */
const RENEWAL_MARGIN = 14 * DAY;
const RENEW = 'Renew it. A relay that serves TLS itself picks up the new files; a proxy needs a reload.';

export async function checkCertificate(url: URL, way: Way, deadline: AbortSignal): Promise<Finding> {
  if (url.protocol === 'http:')
    return isLoopback(url.href)
      ? skip(`${url.origin} is on this machine, and needs none.`)
      : warn(
          `${url.origin} is plain HTTP, so the network can read passwords and terminals.`,
          'Start the relay with --tls-cert and --tls-key, or behind an HTTPS proxy with --public-url and --trust-proxy.',
        );
  const socket = await handshake(url, way, deadline).catch(() => null);
  const [certificate, trusted, why] = [
    socket?.getPeerX509Certificate(),
    socket?.authorized,
    socket?.authorizationError,
  ];
  socket?.destroy();
  if (!certificate) return skip(`${url.origin} showed none.`);

  const subject = `The certificate of ${url.origin}`;
  const stale = outOfDate(certificate);
  if (stale) return fail(`${subject} ${stale}.`, `${RENEW} If that date seems wrong, correct this machine's clock.`);
  if (certificate.fingerprint256 !== way.fingerprint && !trusted)
    return covers(certificate, bareHost(url))
      ? fail(
          `${subject}, issued by ${certificate.issuer.replaceAll('\n', ', ')}, is not trusted (${String(why)}).`,
          'For a private CA, run: ptyline doctor --ca FILE. For a public one, serve the whole chain (fullchain.pem).',
        )
      : fail(
          `${subject} is for ${namesIn(certificate).join(', ') || 'no host name'}, and not for ${bareHost(url)}.`,
          `Use an address that it names, or get a certificate for ${bareHost(url)}.`,
        );
  const [from, to] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  const until = new Date(to).toISOString().slice(0, 10);
  return to - Date.now() < Math.min(RENEWAL_MARGIN, (to - from) / 4)
    ? warn(`${subject} expires on ${until}.`, RENEW)
    : ok(`${subject} is good until ${until}.`);
}
