import type { Client } from '@ptyline/client';
import { PtylineError, toPtylineError } from '@ptyline/protocol';
import { HAS_WORKERS, registerWorker } from '../installed/worker.ts';

/** Why this browser cannot get push as things are. */
export type Obstacle = 'insecure' | 'uninstalled' | 'unsupported' | 'blocked';

/** An iPad says that it is a Mac. */
const IS_IOS = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;

/** This browser's side of Web Push. */
export class Push {
  obstacle = $state(findObstacle());
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  /** The person may have changed the browser's settings. */
  lookAgain(): void {
    this.obstacle = findObstacle();
  }

  /** Call it straight from a click, or Safari will not ask. */
  async turnOn(): Promise<void> {
    const permission = await Notification.requestPermission();
    this.lookAgain();
    if (permission === 'denied') return;
    if (permission !== 'granted')
      throw new PtylineError('denied', 'The browser asked whether to allow notifications, and got no answer.');
    const [{ pushManager }, { key }] = await Promise.all([registerWorker(), this.#client.call('notification.key', {})]);
    // An earlier one may be for another key, or be one that its push service has ended.
    await (await pushManager.getSubscription())?.unsubscribe();
    const subscription = await pushManager
      .subscribe({ userVisibleOnly: true, applicationServerKey: key })
      .catch((error: unknown) => {
        throw new PtylineError(
          'unreachable',
          `The browser cannot use its push service (${toPtylineError(error).message}). Private windows have none, and some browsers have it turned off in their settings.`,
        );
      });
    const { p256dh = '', auth = '' } = subscription.toJSON().keys ?? {};
    await this.#client.call('notification.subscribe', { endpoint: subscription.endpoint, keys: { p256dh, auth } });
  }

  async turnOff(id: string): Promise<void> {
    await this.#client.call('notification.remove', { id });
    if (!this.obstacle) await (await (await registerWorker()).pushManager.getSubscription())?.unsubscribe();
  }
}

function findObstacle(): Obstacle | null {
  if (!isSecureContext) return 'insecure';
  if (!HAS_WORKERS || !('PushManager' in window) || !('Notification' in window))
    return IS_IOS ? 'uninstalled' : 'unsupported';
  return Notification.permission === 'denied' ? 'blocked' : null;
}
