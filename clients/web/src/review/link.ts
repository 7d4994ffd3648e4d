import { router } from '../state/router.svelte.ts';
import type { Spot } from './playback.svelte.ts';

/** The moment that the page's address names, if it names one. `start` is the recording's. */
export function linkedSpot(start: number): Spot | null {
  const [seconds, cursor] = [
    /^\d{1,10}(\.\d+)?(?=s?$)/.exec(router.param('t')),
    /^\d{1,15}$/.exec(router.param('cursor')),
  ];
  const time = start + Math.round(1000 * Number(seconds?.[0] ?? 0));
  return cursor ? { cursor: Number(cursor[0]), time } : seconds && { time };
}
