import { href } from '../address.ts';

/** Browsers have service workers only on https and on localhost. */
export const HAS_WORKERS = 'serviceWorker' in navigator;

export async function registerWorker(): Promise<ServiceWorkerRegistration> {
  await navigator.serviceWorker.register(href('/sw.js'));
  return navigator.serviceWorker.ready;
}
