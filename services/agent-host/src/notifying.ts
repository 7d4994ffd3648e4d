import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, PtylineError, type Output, type Parsed } from '@ptyline/protocol';
import type { Host } from './host.ts';

/** Milliseconds that a message waits for the relay: longer than a restart takes, and shorter than a call may. */
const PATIENCE = 20_000;
const LOOK_AGAIN = 200;

/** Passes a message from the local socket to the relay. Nothing of it is kept here, so none can arrive late. */
export async function notify(host: Host, request: Parsed<'notification.send'>): Promise<Output<'notification.send'>> {
  const { uplink } = host;
  if (!uplink)
    throw new PtylineError(
      'needs_relay',
      'Notifications need a relay, and this host has none. Start one with "ptyline up".',
    );
  if (request.workspace !== undefined)
    throw new PtylineError('needs_relay', "The local socket knows no workspaces. For a session's own, use --all.");
  const session = request.session === undefined ? undefined : host.sessions.find(request.session).id;
  for (const giveUp = performance.now() + PATIENCE; !uplink.online; await sleep(LOOK_AGAIN))
    if (performance.now() > giveUp)
      throw new PtylineError(
        'unreachable',
        'This host cannot reach its relay, so nobody was told. Try again when it is back.',
      );
  return uplink.notify({ ...request, session }).catch((error: unknown) => {
    if (!hasCode(error, 'unknown_method')) throw error;
    throw new PtylineError('unsupported_version', 'The relay is too old to send notifications. Upgrade it.');
  });
}
