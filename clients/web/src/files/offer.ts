import { describeRefusal } from '@ptyline/client';
import { readClipboardImages } from '../clipboard.ts';
import type { Attachment } from '../session/attachment.svelte.ts';
import { notices, type Notice } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import type { Dropped } from './chosen.ts';

export type Offered = { dropped: Dropped[] } | { pasted: Blob[] };

/** Why this terminal takes no files from this person now, or null if it does. */
export function whyNoFiles(relay: Relay, { session, state, control, canType }: Attachment): Notice | null {
  const role = relay.roleIn(session?.workspace ?? '');
  if (!role) return { text: "Guests cannot upload files. That takes an operator of this session's workspace." };
  if (role === 'observer')
    return { text: 'Observers cannot upload files. An admin of this workspace can make you an operator.' };
  if (!session?.alive) return { text: describeRefusal('ended', session) };
  if (state.status !== 'live') return { text: 'The terminal is offline, so it takes no files.' };
  if (canType) return null;
  const text = `${describeRefusal('not_controller', session)} Get control to put a file here, or upload it under Files.`;
  return { text, action: control.wayIn };
}

/** Files were dropped or pasted on a terminal. What uploads them loads only now. */
export async function offerFiles(relay: Relay, attachment: Attachment, offered: Offered): Promise<void> {
  const refusal = whyNoFiles(relay, attachment);
  if (refusal) return notices.show(refusal);
  attachment.focus();
  await (await import('./into-terminal.ts')).uploadAndType(relay, attachment, offered);
}

/** For a paste with no text. Ctrl+Shift+V pastes "as plain text", so its event leaves out an image that is there. */
export function offerPasted(relay: Relay, attachment: Attachment, files: Blob[]): void {
  const reading = files.length > 0 ? Promise.resolve(files) : readClipboardImages();
  notices.report(reading.then((pasted) => (pasted.length > 0 ? offerFiles(relay, attachment, { pasted }) : undefined)));
}
