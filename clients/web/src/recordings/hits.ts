import type { Hit, Input } from '@ptyline/protocol';
import type { Source } from '../state/paged.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';

/** What each signed-in person last searched for. It may be a secret, so it is in no address and no web storage. */
export const searched = new WeakMap<Relay, string>();

let followed: string | undefined;

/** The person is opening a match in this recording. */
export function follow({ sessionId }: Hit): void {
  followed = sessionId;
}

/** The text to select in a recording that was opened from a match. It is given once. */
export function takeSought(relay: Relay, recording: string): string | undefined {
  const text = followed === recording ? searched.get(relay) : undefined;
  followed = undefined;
  return text;
}

export function hitsOf(relay: Relay, query: Input<'recording.search'>): Source<Hit, string> {
  return async (page) => {
    const { hits, next } = await relay.client.call('recording.search', { ...query, page, limit: 50 });
    return { items: hits, next };
  };
}

/** A line cut at each match, in any case: the odd pieces are the matches. */
export function splitAt(line: string, text: string): string[] {
  return line.split(new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')})`, 'iu'));
}
