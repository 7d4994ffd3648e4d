import { describeTarget, METHODS, type FileEntry } from '@ptyline/protocol';
import { z } from 'zod';
import { onceApproved } from '../approval.ts';
import { briefTool, CHANGES, READS } from '../tool.ts';

const { timeoutMs } = METHODS['approval.wait'].input.shape;
const list = METHODS['file.list'].input.shape;
const read = METHODS['file.read'].input.shape;
const write = METHODS['file.write'].input.shape;
const { place, path } = read;
/** Each about 4,000 tokens. */
const [ENTRIES, BYTES] = [200, 16_000];

function summarise({ name, kind, size, link }: FileEntry): Record<string, unknown> {
  return { name, kind, ...(kind === 'file' && { size }), ...(link && { target: link.target }) };
}

export const fileTools = [
  briefTool({
    name: 'list_places',
    description: 'List the places whose files you can reach: hosts and SSH profiles.',
    annotations: READS,
    input: {},
    async run(_input, { call }) {
      const [profiles, hosts, workspaces] = await Promise.all([
        call('ssh.list', {}),
        call('host.list', {}),
        call('workspace.list', {}),
      ]);
      const operated = workspaces.filter(({ role }) => role !== 'observer').map(({ name }) => name);
      const usable = hosts.filter((host) => host.workspaces.some((name) => operated.includes(name)));
      return {
        hosts: usable.map(({ id, name, online }) => ({ id, name, online })),
        profiles: profiles
          .filter(({ open }) => open)
          .map((each) => {
            const { id, name, host, workspace } = each;
            return { id, name, target: describeTarget(each), host, workspace };
          }),
      };
    },
  }),
  briefTool({
    name: 'list_files',
    description: "List a place's directory. Paths start at its home.",
    annotations: READS,
    input: { place, path: path.optional(), after: list.after, timeoutMs },
    run: ({ timeoutMs, ...input }, use) =>
      onceApproved(use, timeoutMs, async () => {
        const { path, entries, total, next } = await use.call('file.list', { ...input, limit: ENTRIES });
        const more = next !== null && { total, next, hint: 'There is more: give next as after.' };
        return { path, entries: entries.map(summarise), ...more };
      }),
  }),
  briefTool({
    name: 'read_file',
    description: 'Read a file at a place. A negative offset counts from its end.',
    annotations: READS,
    input: { place, path, offset: z.int().optional(), length: read.length.unwrap().default(BYTES), timeoutMs },
    run: ({ timeoutMs, ...input }, use) =>
      onceApproved(use, timeoutMs, async () => {
        const { path, size, data, encoding, next } = await use.call('file.read', input);
        const more = next !== null && { next, hint: 'There is more: give next as offset.' };
        return { path, size, encoding, output: data, ...more };
      }),
  }),
  briefTool({
    name: 'write_file',
    description: 'Write a whole text file at a place. Only force replaces one.',
    annotations: CHANGES,
    input: { place, path, content: write.data, force: write.force, timeoutMs },
    run: ({ timeoutMs, content: data, ...input }, use) =>
      onceApproved(use, timeoutMs, () => use.call('file.write', { ...input, data })),
  }),
];
