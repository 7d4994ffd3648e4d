import type { Input, Session } from '@ptyline/protocol';
import { sessionPath } from '../address.ts';
import { withHostKey } from '../ssh/host-key.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { router } from '../state/router.svelte.ts';
import { theme } from '../state/theme.svelte.ts';
import { gridFor } from '../terminal/fit.ts';
import { loadFont } from '../terminal/font.ts';
import { traitsOf } from '../terminal/palette.ts';

/** What the session page's bar, footer and padding take from the main area, in CSS pixels. Attaching corrects any error. */
const AROUND_TERMINAL = { width: 12, height: 86 };

const claimed = new Set<string>();

/** Starts a session at the size that it is about to be shown in, so that its first screen needs no redrawing. */
export async function startSession(relay: Relay, input: Input<'session.start'>): Promise<Session> {
  await loadFont();
  const { clientWidth, clientHeight } = document.querySelector('main') ?? document.body;
  const grid = gridFor({ width: clientWidth - AROUND_TERMINAL.width, height: clientHeight - AROUND_TERMINAL.height });
  const request = { ...grid, traits: traitsOf(theme.scheme), ...input };
  const session = await withHostKey(relay.client, () => relay.client.call('session.start', request));
  relay.sessions.upsert(session);
  claim(session.id);
  return session;
}

export async function restartSession(relay: Relay, id: string, lastDirectory = false): Promise<void> {
  const session = await withHostKey(relay.client, () =>
    relay.client.call('session.restart', { session: id, lastDirectory }),
  );
  claim(session.id);
  if (router.place.path === sessionPath(id)) router.replace(sessionPath(session.id));
}

/** The next view of this session takes control, even from the person's other windows. */
export function claim(id: string): void {
  claimed.add(id);
}

export function takeClaim(id: string): boolean {
  return claimed.delete(id);
}
