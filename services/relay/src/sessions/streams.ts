import { inflateSync } from 'node:zlib';
import {
  decodeFrame,
  endOf,
  Fanout,
  Intake,
  LIMITS,
  PtylineError,
  systemClock,
  type Frame,
  type Outlet,
  type StreamFrame,
  type StreamItem,
  type Subscription,
} from '@ptyline/protocol';
import { releaseBuffers } from '@ptyline/system';
import type { HostLink } from '../hosts/link.ts';

/** Bytes from a host that may wait for the controller. A host's window never allows this many. */
const MOST_HELD = LIMITS.serverMessage;

/** The live streams from one host: one for each session that anyone watches, however many do. */
export class Streams {
  readonly #link: HostLink;
  readonly #streams = new Map<string, { stream: Stream; users: number }>();

  constructor(link: HostLink) {
    this.#link = link;
  }

  /** From `now`, it gets the frames that follow `began`, and no keyframe first. */
  async subscribe(
    session: string,
    outlet: Outlet,
    cursor: number | 'now' | undefined,
    pacing: () => boolean,
    screenOnly: boolean,
  ): Promise<Subscription & { began: number }> {
    const shared = this.#streams.get(session) ?? { stream: new Stream(this.#link, session), users: 0 };
    this.#streams.set(session, shared);
    shared.users++;
    const leave = (): void => {
      if (--shared.users > 0) return;
      this.#streams.delete(session);
      shared.stream.close();
    };
    try {
      const fanout = await shared.stream.opened;
      const began = fanout.cursor;
      const subscription = fanout.subscribe(outlet, cursor === 'now' ? began : cursor, pacing(), screenOnly);
      return { ...subscription, began, close: () => (subscription.close(), leave()) };
    } catch (error) {
      leave();
      throw error;
    }
  }
}

/**
 * To the host, the relay is one subscriber. It acknowledges a frame once its controlling view has been sent it, which
 * carries that view's pace back to the program.
 */
class Stream {
  readonly opened: Promise<Fanout>;
  readonly #link: HostLink;
  readonly #channel: number;
  readonly #intake: Intake;
  #fanout: Fanout | null = null;
  #held: { frame: StreamFrame; end: number }[] = [];
  #heldBytes = 0;

  constructor(link: HostLink, session: string) {
    this.#link = link;
    // When the link ends, so do its views, and the last of them closes this.
    const channel = (this.#channel = link.openChannel(
      (frame) => this.#receive(frame),
      () => undefined,
    ));
    this.#intake = new Intake(systemClock, (frames) => link.peer.sendFrame(channel, { type: 'ack', frames }));
    this.opened = link.call('stream.open', { session, channel }).then(
      ({ cursor }) =>
        (this.#fanout = new Fanout(
          {
            async keyframe(kind) {
              const keyframe = await link.call('stream.keyframe', { session, kind });
              return {
                ...keyframe,
                data: inflateSync(Buffer.from(keyframe.data, 'base64'), { maxOutputLength: LIMITS.serverMessage }),
              };
            },
            read: async (from) =>
              (await link.call('stream.read', { session, cursor: from })).flatMap((text) => {
                const frame = decodeFrame(Buffer.from(text, 'base64'))?.frame;
                return frame && isItem(frame) ? [frame] : [];
              }),
            paced: () => this.#release(),
          },
          systemClock,
          cursor,
        )),
    );
  }

  close(): void {
    this.#link.closeChannel(this.#channel);
    this.#link.call('stream.close', { channel: this.#channel }).catch(() => undefined);
  }

  #receive(frame: Frame): void {
    if (isItem(frame)) {
      this.#hold(frame, endOf(frame));
      this.#fanout?.feed(frame);
      releaseBuffers(endOf(frame) - frame.cursor);
    } else if (frame.type === 'keyframe') {
      const keyframe = this.#intake.assemble(frame);
      this.#hold(frame, 0);
      if (keyframe) this.#fanout?.jump(keyframe);
    }
    this.#release();
  }

  #hold(frame: StreamFrame, end: number): void {
    this.#held.push({ frame, end });
    this.#heldBytes += weightOf(frame);
    if (this.#heldBytes > MOST_HELD) throw new PtylineError('bad_frame', 'The host sent more than its window allows.');
  }

  #release(): void {
    const served = this.#fanout?.pacedTo?.cursor ?? Infinity;
    const waiting = this.#held.findIndex(({ end }) => end > served);
    for (const { frame } of this.#held.splice(0, waiting < 0 ? Infinity : waiting)) {
      this.#heldBytes -= weightOf(frame);
      this.#intake.taken(frame);
    }
  }
}

function isItem(frame: Frame): frame is StreamItem {
  return frame.type === 'output' || frame.type === 'resize' || frame.type === 'pass';
}

function weightOf(frame: StreamFrame): number {
  return 32 + ('data' in frame ? frame.data.length : 0);
}
