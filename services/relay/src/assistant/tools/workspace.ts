/** Tools on a workspace. */
import { MEMORY } from '@ptyline/protocol';
import { z } from 'zod';
import { tool, type Tool, type Work } from './tool.ts';

const HITS = 30;

const workspace = z.string().optional().describe("Leave it out for this conversation's.");
const where = ({ mandate }: Work, named: string | undefined): string => named ?? mandate.conversation.workspaceId;

export const listSessions: Tool = tool({
  description: "List the workspace's terminal sessions.",
  inputSchema: z.object({}),
  subject: () => '',
  async use(_input, { mandate }) {
    const sessions = await mandate.call('session.list', {});
    const lines = sessions.map(({ host, name, state, online }) => `${host}/${name}: ${online ? state : 'offline'}`);
    return lines.join('\n') || 'There are none.';
  },
});

export const workspaceTools: Record<string, Tool> = {
  search: tool({
    description: "Find a text in the workspace's recorded commands and output, newest first.",
    inputSchema: z.object({ text: z.string().min(1).max(1024), workspace }),
    subject: ({ text }) => text,
    async use({ text, workspace: named }, work) {
      const { hits, next } = await work.mandate.call('recording.search', {
        text,
        workspace: where(work, named),
        limit: HITS,
      });
      await work.reach.drawOn(hits.map(({ sessionId }) => sessionId));
      const lines = hits.map(
        ({ at, session, kind, line }) => `${at} ${session}: ${kind === 'command' ? '$ ' : ''}${line}`,
      );
      return [...lines, ...(next ? ['[There are older matches.]'] : [])].join('\n') || 'Nothing was found.';
    },
  }),

  read_notes: tool({
    description: "Read the workspace's shared notes.",
    inputSchema: z.object({ workspace }),
    subject: () => '',
    async use({ workspace: named }, work) {
      const { text } = await work.mandate.call('notes.read', { workspace: where(work, named) });
      return text.trim() || 'The notes are empty.';
    },
  }),

  add_note: tool({
    description: "Add Markdown to the workspace's shared notes, only when the user asks for that.",
    inputSchema: z.object({ text: z.string().trim().min(1).max(8000), workspace }),
    subject: ({ text }) => text,
    async use({ text, workspace: named }, work) {
      await work.mandate.call('notes.append', { workspace: where(work, named), text });
      return 'It was added to the notes, under your name.';
    },
  }),

  remember: tool({
    description: 'Propose a lasting fact about this workspace, only when the user asks for that.',
    inputSchema: z.object({ fact: z.string().trim().min(1).max(MEMORY.fact), workspace }),
    subject: ({ fact }) => fact,
    async use({ fact, workspace: named }, work) {
      const { status } = await work.mandate.call('memory.remember', { workspace: where(work, named), text: fact });
      return status === 'kept'
        ? 'That is remembered already.'
        : "It is proposed, and counts once a person keeps it in the workspace's memory.";
    },
  }),
};
