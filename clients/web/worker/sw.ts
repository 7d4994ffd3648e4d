/**
 * The service worker shows notifications, and a page of its own when the relay is out of reach. It stores nothing, so it
 * cannot serve an old app or an old answer. It is loaded as a classic script, and so can share no module with the app.
 */
import logo from '../src/ui/logo.svg?raw';
import offline from './offline.html?raw';

declare const self: ServiceWorkerGlobalScope;

interface Pushed {
  title: string;
  body: string;
  path: string;
  tag: string;
  at: number;
}

/** What a proxy answers for a relay that is down, and the relay itself while it starts. */
const AWAY = [502, 503, 504];

const inApp = (path: string): string => self.registration.scope + path.replace(/^\/+/, '');

self.addEventListener('install', () => void self.skipWaiting());

self.addEventListener('fetch', (event) => {
  const { mode, method, url } = event.request;
  if (mode === 'navigate' && method === 'GET' && !url.startsWith(inApp('api/')))
    event.respondWith(navigate(event.request));
});

self.addEventListener('push', (event) => {
  const { title, body, path, tag, at } = event.data?.json() as Pushed;
  const options = { body, tag, renotify: true, timestamp: at, data: inApp(path) };
  const pictures = { icon: inApp('icons/192.png'), badge: inApp('icons/badge.png') };
  event.waitUntil(self.registration.showNotification(title, { ...options, ...pictures }));
});

self.addEventListener('notificationclick', (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data as string));
});

async function navigate(request: Request): Promise<Response> {
  const response = await fetch(request).catch(() => null);
  return response && !AWAY.includes(response.status) ? response : offlinePage();
}

function offlinePage(): Response {
  const nonce = crypto.randomUUID();
  const policy = `default-src 'none'; connect-src 'self'; img-src data:; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; frame-ancestors 'none'`;
  return new Response(offline.replaceAll('NONCE', nonce).replace('LOGO', logo), {
    headers: {
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policy,
      'cache-control': 'no-store',
    },
  });
}

/** A window that shows something else is left alone, since it may be a terminal in use. */
async function open(url: string): Promise<void> {
  const windows = await self.clients.matchAll({ type: 'window', includeUncontrolled: true });
  await (windows.find((each) => each.url === url)?.focus() ?? self.clients.openWindow(url));
}
