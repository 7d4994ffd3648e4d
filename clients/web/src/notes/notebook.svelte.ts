import type { Client } from '@ptyline/client';
import { hasCode, NOTES, PtylineError, toPtylineError, type NotesPresence, type Output } from '@ptyline/protocol';
import * as Y from 'yjs';
import { notices } from '../state/notices.svelte.ts';
import { fromBase64, toBase64 } from './base64.ts';
import { Drafts } from './drafts.ts';
import { Outbox } from './outbox.svelte.ts';
import { rebase } from './rebase.ts';

/** Milliseconds between two updates, and before a failed call is made again. */
const PAUSE = { updates: 80, retry: 2000 };
const FROM_RELAY = Symbol('relay');

/** One workspace's notes in this tab, kept in step with the relay while they show or have unsaved edits. */
export class Notebook {
  /** Null until they have loaded. It is another one after a discard or a restore. */
  doc = $state.raw<Y.Doc | null>(null);
  outbox = $state.raw<Outbox | null>(null);
  canEdit = $state(false);
  /** The relay has them open for the present connection. */
  live = $state(false);
  others = $state.raw<NotesPresence[]>([]);
  /** Why they did not load, or were not saved. */
  problem = $state<string | null>(null);
  readonly #client: Client;
  readonly #userId: string;
  readonly #workspace: string;
  #version = 0;
  #shown = 0;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** Opening and closing take turns, since the relay may answer calls in any order. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(client: Client, userId: string, workspace: string) {
    [this.#client, this.#userId, this.#workspace] = [client, userId, workspace];
    client.on('state', ({ status }) => {
      [this.live, this.others] = [false, []];
      if (status === 'online') this.sync();
      if (status === 'closed') this.#forget();
    });
    client.on('notes.updated', ({ workspace: id, version, update }) => {
      if (id !== workspace || !this.doc) return;
      if (version > this.#version + 1) return this.sync();
      this.#version = version;
      Y.applyUpdate(this.doc, fromBase64(update), FROM_RELAY);
    });
    client.on('notes.presence', (news) => news.workspace === workspace && (this.others = news.others));
    client.on('notes.access', (news) => {
      if (news.workspace !== workspace) return;
      this.canEdit = news.access === 'edit';
      this.sync();
    });
  }

  get unsaved(): boolean {
    return Boolean(this.outbox?.unsaved);
  }

  /** It gives the way to stop. */
  show(): () => void {
    if (this.#shown++ === 0) this.sync();
    return () => {
      if (--this.#shown === 0) this.sync();
    };
  }

  /** Opens them afresh if they are wanted, and otherwise closes them. */
  sync(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#turn = this.#turn.then(() => (this.#shown > 0 || this.unsaved ? this.#open() : this.#close()));
  }

  discard(): void {
    this.outbox?.replace(null);
    this.doc = null;
    this.sync();
  }

  async #open(): Promise<void> {
    if (!this.#client.peer) return;
    try {
      this.#adopt(await this.#client.call('notes.open', { workspace: this.#workspace }));
      [this.live, this.problem] = [true, null];
      void this.#send();
    } catch (error) {
      this.live = false;
      if (hasCode(error, 'not_found')) this.#forget();
      this.#failed(error, !hasCode(error, 'not_found'));
    }
  }

  async #close(): Promise<void> {
    const { live } = this;
    this.#forget();
    if (live) await this.#client.call('notes.close', { workspace: this.#workspace }).catch(() => undefined);
  }

  /** Unsaved edits stay in the browser, for when this person next opens these notes. */
  #forget(): void {
    [this.doc, this.outbox, this.live, this.others, this.problem] = [null, null, false, [], null];
  }

  /** What the relay has stored is the truth. The document at hand stays, with its undo history, if it agrees. */
  #adopt({ update, version, access, others, draftKey }: Output<'notes.open'>): void {
    const drafts = new Drafts(this.#userId, this.#workspace, draftKey);
    const edits = this.outbox ? (this.outbox.unsaved ?? []) : drafts.take();
    const stored = fromBase64(update);
    const { doc, unsaved, moved } = rebase(stored, [edits].flat());
    if (this.doc) Y.applyUpdate(this.doc, stored, FROM_RELAY);
    if (!this.doc || !Y.equalSnapshots(Y.snapshot(this.doc), Y.snapshot(doc))) {
      doc.on('update', (made: Uint8Array, origin) => origin !== FROM_RELAY && doc === this.doc && this.#edited(made));
      this.doc = doc;
    }
    (this.outbox ??= new Outbox(drafts)).replace(unsaved);
    [this.#version, this.canEdit, this.others] = [version, access === 'edit', others];
    if (moved) notices.show({ text: 'The relay has an older copy of the notes. Your unsaved text is at their end.' });
  }

  #edited(update: Uint8Array): void {
    this.outbox?.add(update);
    // Opening leaves out what was typed and deleted again, which may be what made the edits too large.
    if (this.problem) this.#later(PAUSE.retry, () => this.sync());
    else this.#later(PAUSE.updates, () => void this.#send());
  }

  async #send(): Promise<void> {
    if (!this.live || !this.canEdit || !this.outbox?.unsaved || this.outbox.busy) return;
    try {
      await this.outbox.send((update) => {
        if (update.length > NOTES.update)
          throw new PtylineError('too_large', 'These edits are too large. Delete some.');
        return this.#client.call('notes.update', { workspace: this.#workspace, update: toBase64(update) });
      });
      if (this.unsaved) this.#later(PAUSE.updates, () => void this.#send());
      else if (this.#shown === 0) this.sync();
    } catch (error) {
      this.#failed(error, !hasCode(error, 'too_large', 'invalid_input'));
    }
  }

  #failed(error: unknown, passing: boolean): void {
    if (hasCode(error, 'disconnected', 'forbidden')) return this.#later(PAUSE.retry, () => this.sync());
    this.problem = toPtylineError(error).message;
    if (passing) this.#later(PAUSE.retry, () => this.sync());
  }

  #later(delay: number, work: () => void): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      work();
    }, delay);
  }
}
