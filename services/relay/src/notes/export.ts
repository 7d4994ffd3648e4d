import type { Source } from '../recordings/exchange/source.ts';
import { masksIn } from '../recordings/masks.ts';
import { textOf } from './document.ts';
import { inertLines } from './markdown.ts';

/** The last section of a post-mortem, where no Markdown of the notes' own can swallow another. Only members get it. */
export async function notesSection({ relay, principal, session: { workspace } }: Source): Promise<string> {
  if (!principal.roles.has(workspace.id)) return '';
  const text = await relay.notes.read(workspace.id, ({ doc }) => textOf(doc).toJSON().trimEnd());
  if (text === '') return '';
  const masks = await masksIn(relay.db, relay.keyring, workspace.id);
  return `\n## Notes\n\n${inertLines(masks.apply(text))}\n`;
}
