import { setTimeout as sleep } from 'node:timers/promises';
import { changedTurn, toPtylineError, type Turn, type TurnChange, type TurnPart } from '@ptyline/protocol';
import type { Relay } from '../../relay.ts';
import { sentRequests } from '../../store/conversation-schema.ts';
import { putEnding, putParts, seal, settled } from '../conversations/records.ts';

/** Milliseconds after one write for which changes are gathered. The first is not held back. */
const GATHER = 40;
/** Milliseconds between tries to store how a turn ended. */
const RETRY = 2000;

export type Follow = (change: TurnChange) => void;
export type Ending = Pick<Turn, 'status' | 'error' | 'suggestion' | 'tokens'>;

/** A turn as it grows. Each change is stored before anyone is told, so what anyone saw survives a crash. */
export class Transcript {
  readonly #relay: Relay;
  readonly #follow: Follow | undefined;
  readonly #failed: (error: unknown) => void;
  /** With the changes that are not stored yet. */
  #turn: Turn;
  #unstored: TurnChange[] = [];
  readonly #changedParts = new Set<number>();
  #storing = false;
  #requests = 0;

  constructor(relay: Relay, turn: Turn, follow: Follow | undefined, failed: (error: unknown) => void) {
    this.#relay = relay;
    this.#turn = turn;
    this.#follow = follow;
    this.#failed = failed;
  }

  get turn(): Turn {
    return this.#turn;
  }

  /** Tells of the turn itself, which is stored already. */
  begin(): Promise<void> {
    const turn = this.#turn;
    return this.#relay.assistant.readers.inOrder(turn.conversation, () =>
      Promise.resolve(this.#tell([{ type: 'turn', turn }])),
    );
  }

  write(text: string): void {
    if (text !== '') this.#change({ type: 'text', text });
  }

  /** Adds a part, or replaces the one at `index`. Gives its index. */
  put(part: TurnPart, index: number = this.#turn.parts.length): number {
    this.#change({ type: 'part', index, part });
    return index;
  }

  notice(text: string): void {
    this.put({ type: 'notice', text });
  }

  async sent({ provider, model, body }: { provider: string; model: string; body: string }): Promise<void> {
    const { db, keyring } = this.#relay;
    const [turnId, position] = [this.#turn.id, this.#requests++];
    await db
      .insert(sentRequests)
      .values({ turnId, position, at: new Date(), provider, model, sealed: seal(keyring, body) });
  }

  /** It tries until the database takes it, or the relay stops. */
  async end(ending: Ending): Promise<void> {
    const { db, keyring, assistant, logger } = this.#relay;
    const turn = { ...this.#turn, ...ending, parts: settled(this.#turn.parts), endedAt: new Date().toISOString() };
    const rest = this.#unstored.splice(0);
    this.#turn = turn;
    for (;;) {
      try {
        return await assistant.readers.inOrder(turn.conversation, async () => {
          if (await putEnding(db, keyring, turn)) this.#tell([...rest, { type: 'turn', turn }]);
        });
      } catch (error) {
        logger.warn({ reason: toPtylineError(error).message }, 'cannot store an answer');
        if (assistant.closed) return;
        await sleep(RETRY);
      }
    }
  }

  #change(change: Exclude<TurnChange, { type: 'turn' }>): void {
    this.#turn = changedTurn(this.#turn, change);
    this.#changedParts.add(change.type === 'part' ? change.index : this.#turn.parts.length - 1);
    const last = this.#unstored.at(-1);
    if (change.type === 'text' && last?.type === 'text') last.text += change.text;
    else this.#unstored.push(change);
    if (!this.#storing) this.#store().catch(this.#failed);
  }

  /** After a failure nothing more is stored or told, until the end. */
  async #store(): Promise<void> {
    const { db, keyring, assistant } = this.#relay;
    this.#storing = true;
    while (this.#unstored.length > 0) {
      const [{ id, conversation, parts }, changes] = [this.#turn, this.#unstored.splice(0)];
      const changed = [...parts.entries()].filter(([index]) => this.#changedParts.delete(index));
      await assistant.readers.inOrder(conversation, async () => {
        await putParts(db, keyring, id, changed);
        this.#tell(changes);
      });
      await sleep(GATHER);
    }
    this.#storing = false;
  }

  #tell(changes: TurnChange[]): void {
    const { id, conversation } = this.#turn;
    for (const change of changes) {
      this.#relay.assistant.readers.turnChanged(conversation, id, change);
      this.#follow?.(change);
    }
  }
}
