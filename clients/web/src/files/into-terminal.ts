import type { Attachment } from '../session/attachment.svelte.ts';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { fromDrop, fromPaste } from './chosen.ts';
import { quotePath } from './names.ts';
import { whyNoFiles, type Offered } from './offer.ts';
import { placeOf, whereabouts } from './place.ts';
import { Upload } from './upload.svelte.ts';

/** Uploads to the shell's directory, and then pastes the paths. */
export async function uploadAndType(relay: Relay, attachment: Attachment, offered: Offered): Promise<void> {
  const { session } = attachment;
  if (!session) return;
  const { directory, program } = await whereabouts(relay, session);
  const chosen = 'dropped' in offered ? await fromDrop(offered.dropped) : offered.pasted.map((blob) => fromPaste(blob));

  async function type(paths: string[]): Promise<void> {
    const now = attachment.session && (await whereabouts(relay, attachment.session));
    if (!now || attachment.disposed) return;
    const insert = (): void => attachment.insert(paths.map((path) => `${quotePath(path, now.program)} `).join(''));
    // An upload may take long, and an editor or a password prompt must not get what was meant for the shell.
    const same = now.program === program && attachment.session?.running?.startedAt === session?.running?.startedAt;
    if ((same || attachment.session?.shell?.atPrompt) && !whyNoFiles(relay, attachment)) return insert();
    notices.show({
      text: 'Uploaded. The terminal has moved on since, so the path was not typed.',
      action: { label: 'Type it', run: () => (attachment.focus(), insert()) },
    });
  }

  new Upload(relay, placeOf(session), directory, chosen, (paths) => notices.report(type(paths)));
}
