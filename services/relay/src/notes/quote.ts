import { PtylineError, queryString, type Output, type Parsed } from '@ptyline/protocol';
import type { Masks } from '@ptyline/recording/masking';
import { and, desc, eq, gte, lte } from 'drizzle-orm';
import { floorFor } from '../access/floor.ts';
import { userOf, type Handling } from '../context.ts';
import { actorIn } from '../recordings/commands.ts';
import type { Known } from '../recordings/directory.ts';
import { block, code } from '../recordings/exchange/markdown-syntax.ts';
import { Reading } from '../recordings/reading.ts';
import { textBetween } from '../recordings/text.ts';
import type { Relay } from '../relay.ts';
import { commands } from '../store/recording-schema.ts';
import { nameOf, timeOf } from './markdown.ts';

/** Characters of a command's output that are quoted. A longer one loses its middle. */
const OUTPUT = 2000;
/** Characters of a selected line that are looked for. A shorter one could be from anywhere. */
const SOUGHT = { least: 8, most: 200 };

interface Spot {
  cursor: number;
  time: number;
}

/** Terminal text as a block of the notes, with who quoted it and a link to its moment. */
export class Quote {
  readonly #relay: Relay;
  readonly #context: Handling;
  readonly #session: Known;
  readonly #masks: Masks;

  constructor(relay: Relay, context: Handling, session: Known, masks: Masks) {
    this.#relay = relay;
    this.#context = context;
    this.#session = session;
    this.#masks = masks;
  }

  async ofText(given: string, cursor: number | undefined): Promise<string> {
    const [text, { recording }] = [this.#masks.apply(given), this.#session];
    const latest = { cursor: recording?.endCursor ?? 0, time: Date.now() };
    const spot = recording && (cursor === undefined ? await this.#lastShown(text) : await this.#spotAt(cursor));
    return `${nameOf(this.#context.actor)} quoted ${this.#link(spot ?? latest)}:\n\n${block(text, '')}`;
  }

  async ofCommand(cursor: Parsed<'notes.quote'>['cursor']): Promise<string> {
    const [{ db }, session] = [this.#relay, this.#session];
    const floor = floorFor(userOf(this.#context), session);
    const [row] = await db
      .select()
      .from(commands)
      .where(
        and(
          eq(commands.sessionId, session.id),
          gte(commands.cursor, floor.cursor),
          cursor === undefined ? undefined : lte(commands.cursor, cursor),
        ),
      )
      .orderBy(desc(commands.cursor))
      .limit(1);
    if (!row) throw new PtylineError('not_found', `${session.name} has no command to quote. Quote a selection of it.`);
    if (row.withheld)
      throw new PtylineError('conflict', 'That command was given while recording was paused, so its text is not kept.');
    const end = session.recording?.endOffset ?? 0;
    const until = Math.min(row.endOffset ?? end, end);
    const { text } = await textBetween(new Reading(db, session.id, floor), row.offset, until, OUTPUT);
    const ending = row.endedAt ? `exit ${row.exitCode ?? 'unknown'}` : 'not finished';
    const link = this.#link({ cursor: row.cursor, time: row.startedAt.getTime() });
    const heading = `${nameOf(this.#context.actor)} quoted ${link}, run by ${nameOf(actorIn(row))}, ${ending}:`;
    return `${heading}\n\n${block(this.#masks.apply(`$ ${row.command}\n${text}`.trimEnd()), '')}`;
  }

  /** A selection may be from far up in the scrollback, so its moment is when its longest line last showed. */
  async #lastShown(text: string): Promise<Spot | null> {
    const pieces = text.split(/\p{Cc}/u).map((piece) => piece.trim());
    const longest = pieces.reduce((most, piece) => (piece.length > most.length ? piece : most), '');
    if (longest.length < SOUGHT.least) return null;
    const sought = [...longest].slice(0, SOUGHT.most).join('');
    const request = { method: 'recording.search', input: { text: sought, recording: this.#session.id, limit: 1 } };
    const found = await this.#relay.dispatcher.call({ ...request, age: 0 }, this.#context);
    const [hit] = (found as Output<'recording.search'>).hits;
    return hit ? { cursor: hit.cursor, time: Date.parse(hit.at) } : null;
  }

  async #spotAt(cursor: number): Promise<Spot | null> {
    const floor = floorFor(userOf(this.#context), this.#session);
    for await (const [entry] of new Reading(this.#relay.db, this.#session.id, floor).entries(cursor))
      if (entry) return { cursor: Math.max(cursor, floor.cursor), time: entry.time };
    return null;
  }

  /** With no recording there is only the session to go to. */
  #link({ cursor, time }: Spot): string {
    const { id, name, recording } = this.#session;
    const seconds = Math.max(0, Math.floor((time - (recording?.time ?? time)) / 1000));
    const path = recording ? `/review/${id}?${queryString({ t: seconds, cursor })}` : `/s/${id}`;
    return `[${code(name)} at ${timeOf(time)}](${this.#relay.url}${path})`;
  }
}
