import { z } from 'zod';
import { ASKS, READS, tool } from '../tool.ts';

const workspace = z.string().default('private').describe('By default your own');

export const notesTools = [
  tool({
    name: 'read_notes',
    description: "Read a workspace's shared notes.",
    annotations: READS,
    input: { workspace },
    output: z.object({ workspace: z.string(), output: z.string() }),
    async run(input, { call }) {
      const notes = await call('notes.read', input);
      return { workspace: notes.workspace, output: notes.text };
    },
  }),
  tool({
    name: 'append_notes',
    description: "Add Markdown to a workspace's shared notes, under your name.",
    annotations: ASKS,
    input: { text: z.string(), workspace },
    output: z.object({ workspace: z.string() }),
    run: (input, { call }) => call('notes.append', input),
  }),
];
