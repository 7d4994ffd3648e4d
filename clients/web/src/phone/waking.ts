import type { Client } from '@ptyline/client';

/** Until the client closes, it checks its link whenever the page comes back or the network changes. */
export function wakeWithPage(client: Client): void {
  const closed = new AbortController();
  client.on('state', ({ status }) => status === 'closed' && closed.abort());
  const on = (target: EventTarget | undefined, name: string, when: (event: Event) => boolean = () => true): void =>
    target?.addEventListener(name, (event) => when(event) && client.wake(), { signal: closed.signal });
  on(document, 'visibilitychange', () => !document.hidden);
  on(window, 'pageshow', (event) => (event as PageTransitionEvent).persisted);
  on(window, 'online');
  on(window, 'offline');
  // Going from Wi-Fi to mobile data is neither of those two. Only Chromium tells of it.
  on((navigator as { connection?: EventTarget }).connection, 'change');
}
