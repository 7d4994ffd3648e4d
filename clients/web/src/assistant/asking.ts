import { ASSISTANT, PtylineError, type Session } from '@ptyline/protocol';
import { sidePanel } from '../frame/panels.svelte.ts';
import { notices } from '../state/notices.svelte.ts';
import type { Relay } from '../state/relay.svelte.ts';
import { router } from '../state/router.svelte.ts';
import { when, type MenuItem } from '../ui/menu-items.ts';
import { counted } from '../wording.ts';
import { draftOf, type Topic } from './draft.svelte.ts';
import { chatPath } from './path.ts';
import { statusOf } from './status.ts';

const WHY = 'Why did this fail?';
/** Characters of a command that name it in a label. */
const LABEL = 80;

const idOf = (relay: Relay, workspace: string | null): string | undefined =>
  relay.workspaces.items.find(({ name }) => name === workspace)?.id;
const labelOf = (exitCode: number | null, command: string): string =>
  `Exit ${exitCode}: ${[...command].slice(0, LABEL).join('')}`;

/** Nobody who came by a link is a member, so none of them can. */
export function canAsk(relay: Relay, workspace: string | null): boolean {
  const id = idOf(relay, workspace);
  return id !== undefined && statusOf(relay, id).ready;
}

/** Nothing is sent yet, and what the person has begun to write stays. */
function prepare(relay: Relay, place: string, topic: Topic, question: string): void {
  const draft = draftOf(relay, place);
  draft.change({ topic, question: draft.now.question || question });
}

export function askAboutSelection(relay: Relay, session: Session, text: string): void {
  if (!text.trim()) return notices.show({ text: 'Select some text in the terminal to ask about.' });
  if (text.length > ASSISTANT.attachment)
    return notices.show({
      text: `A question takes at most ${counted(ASSISTANT.attachment, 'character')}. Select less.`,
      tone: 'error',
    });
  prepare(relay, session.id, { label: `Selection of ${counted(text.trim().split('\n').length, 'line')}`, text }, '');
  sidePanel.show('assistant');
}

/** About the failure that the session's status line shows. */
export function askAboutFailure(relay: Relay, { id: session }: Session): void {
  const find = async (): Promise<void> => {
    const [[activity], commands] = await Promise.all([
      relay.client.call('session.activities', { ids: [session] }),
      relay.client.call('command.list', { session, limit: 1000 }),
    ]);
    const failed = commands.findLast(({ exitCode, endedAt }) => exitCode && endedAt === activity?.failure?.endedAt);
    if (!failed) throw new PtylineError('not_found', 'No recent command has failed in this session.');
    prepare(relay, session, { label: labelOf(failed.exitCode, failed.command), command: failed.offset }, WHY);
  };
  // At once, so that what is typed next does not go to the shell.
  sidePanel.show('assistant');
  notices.report(find());
}

/** Its session may be long gone, so the command goes as text, in a new conversation of the workspace. */
export function askAboutRecorded(
  relay: Relay,
  workspace: string | null,
  { command, cwd, exitCode }: { command: string; cwd: string; exitCode: number | null },
  output: string,
): void {
  const id = idOf(relay, workspace);
  if (!id || !workspace) return;
  const head = `Command: ${command}\nDirectory: ${cwd}\nExit code: ${exitCode}\nOutput:\n`;
  prepare(
    relay,
    id,
    { label: labelOf(exitCode, command), text: head + output.slice(head.length - ASSISTANT.attachment) },
    WHY,
  );
  draftOf(relay, id).change({ conversation: null });
  router.go(chatPath(workspace));
}

/** For the menu of a live session. */
export function askItems(relay: Relay, session: Session, terminal: { selectedText: string }): MenuItem[] {
  return when(
    canAsk(relay, session.workspace),
    { label: 'Ask about the selection', run: () => askAboutSelection(relay, session, terminal.selectedText) },
    ...when(session.shell, { label: 'Ask about the last failure', run: () => askAboutFailure(relay, session) }),
  );
}
