// Loopback stand-ins for a push service and a webhook's receiver. They use none of the relay's code or libraries.
import { createDecipheriv, createECDH, createHmac, createPublicKey, hkdfSync, randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { waitFor } from './machine.ts';

/** One server, with an inbox at each path that is made with `inbox`, `device` or `hook`. */
export async function receiver(stack) {
  const inboxes = new Map();
  const server = createServer(async (request, response) => {
    const inbox = inboxes.get(request.url);
    const answer = inbox.answers.shift() ?? [201];
    inbox.requests.push({ headers: request.headers, body: await buffer(request) });
    response.writeHead(...(await answer)).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  stack.onClose(() => (server.closeAllConnections(), server.close()));
  const { port } = server.address();
  const origin = `http://127.0.0.1:${port}`;

  /** `answers` are the next statuses with their headers. A promise of one keeps the request waiting. */
  function inbox(open = (request) => request) {
    const path = `/${randomBytes(12).toString('hex')}`;
    let taken = 0;
    const made = {
      path,
      url: origin + path,
      answers: [],
      requests: [],
      /** The oldest message that has not been taken. */
      async next() {
        await waitFor('a notification', () => made.requests.length > taken);
        return open(made.requests[taken++]);
      },
    };
    inboxes.set(path, made);
    return made;
  }

  return {
    port,
    network: `127.0.0.1:${port}`,
    inbox,
    /** A browser's subscription to the relay whose VAPID key is `key`. */
    device(key) {
      const [curve, auth] = [createECDH('prime256v1'), randomBytes(16)];
      const keys = { p256dh: curve.generateKeys('base64url'), auth: auth.toString('base64url') };
      const device = inbox(({ headers, body }) => {
        checkVapid(headers, key, origin);
        return JSON.parse(decrypt(body, curve, auth));
      });
      return Object.assign(device, { subscription: { endpoint: device.url, keys } });
    },
    /** Set its `secret` once the relay has given one. */
    hook() {
      const hook = inbox(({ headers, body }) => {
        const { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signature } = headers;
        const mac = createHmac('sha256', Buffer.from(hook.secret.slice('whsec_'.length), 'base64'));
        must(signature === `v1,${mac.update(`${id}.${timestamp}.${body}`).digest('base64')}`, 'signature');
        must(Math.abs(Date.now() / 1000 - timestamp) < 300, 'timestamp');
        return { id, ...JSON.parse(body) };
      });
      return hook;
    },
  };
}

function must(condition, what) {
  if (!condition) throw new Error(`A notification has a bad ${what}.`);
}

/** RFC 8292. */
function checkVapid({ authorization, ttl, 'content-encoding': encoding }, key, origin) {
  const [, head, claims, signature, given] = /^vapid t=([\w-]+)\.([\w-]+)\.([\w-]+), k=([\w-]+)$/.exec(authorization);
  const point = Buffer.from(key, 'base64url');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString('base64url'));
  const signer = {
    key: createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } }),
    dsaEncoding: 'ieee-p1363',
  };
  must(
    given === key && verify('sha256', `${head}.${claims}`, signer, Buffer.from(signature, 'base64url')),
    'VAPID signature',
  );
  const { aud, exp, sub } = JSON.parse(Buffer.from(claims, 'base64url'));
  const left = exp - Date.now() / 1000;
  must(aud === origin && left > 0 && left <= 86_400 && /^(https|mailto):/.test(sub), 'VAPID claim');
  must(ttl > 0 && encoding === 'aes128gcm', 'header');
}

/** RFC 8291. */
function decrypt(body, curve, auth) {
  must(body.length <= 4096, 'size');
  const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
  const info = Buffer.concat([Buffer.from('WebPush: info\0'), curve.getPublicKey(), sender]);
  const material = hkdfSync('sha256', curve.computeSecret(sender), auth, info, 32);
  const derive = (what, bytes) => Buffer.from(hkdfSync('sha256', material, salt, `Content-Encoding: ${what}\0`, bytes));
  const cipher = createDecipheriv('aes-128-gcm', derive('aes128gcm', 16), derive('nonce', 12));
  cipher.setAuthTag(record.subarray(-16));
  const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
  return padded.subarray(0, padded.lastIndexOf(2)).toString();
}
