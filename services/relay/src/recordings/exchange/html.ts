import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { inertJson, labelOf, type TimelineItem } from '@ptyline/protocol';
import { describeCredit, describeDuration, describeGap, type Chapter, type PageData } from '@ptyline/recording';
import { toWire } from '@ptyline/recording/making';
import { describeRecording } from '../directory.ts';
import { Timeline } from '../timeline.ts';
import type { Source } from './source.ts';

/** Where clients/player is built to, from the relay's bundle. */
const PLAYER = '../player/player';

/** One file that plays by itself. The recording is data for the player's script, which is all that its policy runs. */
export async function* htmlOf({ relay, principal, session, reading }: Source): AsyncGenerator<string> {
  const built = (extension: string): Promise<string> => readFile(new URL(PLAYER + extension, import.meta.url), 'utf8');
  const [script, style] = await Promise.all([built('.js'), built('.css')]);
  const policy = [
    ...["default-src 'none'", "base-uri 'none'", "form-action 'none'"],
    `script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`,
    // xterm.js writes its colours into style elements and attributes.
    "style-src 'unsafe-inline'",
  ];
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>A ptyline recording</title>
<style>${style}</style>
<body>
<p id="waiting">If no player appears, this file is cut off, or scripts are blocked.</p>
`;
  const { name, host, workspace, startedAt, endedAt } = describeRecording(relay, principal, session);
  yield data('about', { name, host, workspace, startedAt, endedAt });
  for await (const item of new Timeline(relay.db, principal, session).items()) {
    const chapter = chapterOf(item);
    if (chapter) yield data('chapter', chapter);
  }
  for await (const stretch of reading.stretches(session.recording.endCursor))
    for (const chunk of stretch) yield data('chunk', toWire(chunk));
  yield `<script>${script}</script>\n</html>\n`;
}

function data<Kind extends keyof PageData>(kind: Kind, value: PageData[Kind]): string {
  return `<script type="application/json" class="${kind}">${inertJson(value).replaceAll('<', '\\u003c')}</script>\n`;
}

function chapterOf(item: TimelineItem): Chapter | null {
  const time = Date.parse(item.at);
  const lasting = (end: string | null): string => (end ? describeDuration(Date.parse(end) - time) : 'not finished');
  if (item.kind === 'gap') {
    const [text, detail] = [describeGap(item), lasting(item.until)];
    return { kind: 'gap', time, cursor: item.cursor ?? 0, endCursor: null, text, detail, exitCode: null };
  }
  if (item.kind !== 'command' || item.withheld) return null;
  const { cursor, endCursor, command: text, exitCode, actor, cwd, endedAt } = item;
  const author = actor.kind === 'agent' ? `${actor.name} (agent)` : labelOf(actor);
  const detail = [author, describeCredit(item), cwd, lasting(endedAt)].filter(Boolean).join(' · ');
  return { kind: 'command', time, cursor, endCursor, text, detail, exitCode };
}
