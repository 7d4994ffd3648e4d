import { post } from '@ptyline/client';
import { RELAY_URL } from '../address.ts';
import { router } from '../state/router.svelte.ts';
import { recall, store } from '../state/stored.ts';

/** A visit to the provider. It is kept in this tab alone, so an answer that someone else got signs nobody in here. */
export interface Trip {
  purpose: 'sign in' | 'connect';
  flow: string;
  /** The page to come back to. Its fragment may be a secret, and never leaves the browser. */
  next: string;
}

export function placeHere(): string {
  const { path, query, fragment } = router.place;
  return `/${path.replace(/^\/+/, '')}${query}${fragment && `#${fragment}`}`;
}

export async function setOut(purpose: Trip['purpose'], { next = placeHere(), afresh = false } = {}): Promise<void> {
  const { url, flow } = await post(RELAY_URL, 'sso.begin', { afresh });
  store('sessionStorage', 'sso', JSON.stringify({ purpose, flow, next } satisfies Trip));
  location.assign(url);
}

/** It is given once. */
export function takeTrip(): Trip | null {
  const stored = recall('sessionStorage', 'sso');
  store('sessionStorage', 'sso', null);
  return JSON.parse(stored ?? 'null') as Trip | null;
}
