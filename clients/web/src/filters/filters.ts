import { router } from '../state/router.svelte.ts';

const HOUR = 3_600_000;

export const SPANS: Record<string, { words: string; ms: number }> = {
  '1h': { words: 'Last hour', ms: HOUR },
  '1d': { words: 'Last day', ms: 24 * HOUR },
  '7d': { words: 'Last 7 days', ms: 168 * HOUR },
  '30d': { words: 'Last 30 days', ms: 720 * HOUR },
};

/** Filters live in the page's address, so that a link and the Back button keep them. */
export function filterOn(name: string): string | undefined {
  return router.param(name).trim() || undefined;
}

/** What a `TimeFilter` is set to. */
export function timeFilter(): { since?: string | undefined; until?: string | undefined } {
  const when = router.param('when');
  if (when === 'between') return { since: instantOf(router.param('since')), until: instantOf(router.param('until')) };
  const ms = SPANS[when]?.ms;
  return ms ? { since: new Date(Date.now() - ms).toISOString() } : {};
}

function instantOf(local: string): string | undefined {
  const time = Date.parse(local);
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}
