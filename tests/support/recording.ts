import { unpack } from '@ptyline/recording';

/** All that a client can read of a recording, after its host has handed over the latest. */
export async function readRecording(client, recording) {
  const summary = await client.call('recording.describe', { recording });
  const [entries, keyframes] = [[], []];
  for (let after = 0; after < summary.endCursor;) {
    const { chunks } = await client.call('recording.read', { recording, after });
    for (const chunk of chunks) entries.push(...(await unpack(chunk)).entries);
    after = chunks.at(-1).endCursor;
  }
  for (let cursor = summary.endCursor - 1; cursor >= 0;) {
    const [first] = (await client.call('recording.read', { recording, cursor })).chunks;
    keyframes.push(Buffer.from((await unpack(first)).keyframe).toString());
    cursor = first.cursor - 1;
  }
  const bytes = Buffer.concat(entries.filter(({ type }) => type === 'output').map(({ data }) => data));
  const gaps = entries.filter(({ type }) => type === 'gap');
  return {
    ...summary,
    entries,
    keyframes,
    bytes,
    text: bytes.toString(),
    gaps,
    causes: gaps.map(({ cause }) => cause),
  };
}

/** Listing has the hosts upload now, so no recording's start or end lands in the audit log unasked for afterwards. */
export const uploadsSettled = (stack) => stack.owner.call('recording.list', {});
