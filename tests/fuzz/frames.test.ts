import { decodeFrame, encodeFrame, LIMITS, Peer, PtylineError } from '@ptyline/protocol';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RECEIPTS } from '../../packages/protocol/src/frames.ts';
import { receiver, send } from '../../services/agent-host/src/holder/protocol.ts';
import { Sealing } from '../../services/relay/src/cluster/sealing.ts';
import { cuts, cutUp, damage, damaged, PATIENCE, runsOf } from './fuzz.ts';

const count = fc.maxSafeNat();
const size = { cols: fc.integer(LIMITS.cols), rows: fc.integer(LIMITS.rows) };
const short = fc.uint8Array({ maxLength: 20 });
/** The long ones fill the buffer that small frames share. */
const data = fc.oneof(
  short,
  fc
    .tuple(fc.constantFrom(4000, 8179, 8180, LIMITS.frameData), fc.nat(255))
    .map(([n, byte]) => new Uint8Array(n).fill(byte)),
);
const frameWith = (data) =>
  fc.oneof(
    ...Object.entries({
      output: { cursor: count, data },
      resize: { cursor: count, ...size },
      pass: { cursor: count, length: count },
      keyframe: { cursor: count, ...size, full: fc.boolean(), more: fc.boolean(), data },
      ack: { frames: count },
      input: { epoch: count, writer: count, seq: count, at: fc.maxSafeInteger(), data },
      receipt: { writer: count, seq: count, receipt: fc.constantFrom(...RECEIPTS) },
    }).map(([type, fields]) => fc.record({ type: fc.constant(type), ...fields })),
  );
const comparable = ({ data, ...fields }) => ({ ...fields, data: data && Buffer.from(data).toString('latin1') });

describe('frames', { timeout: PATIENCE }, () => {
  test('read back whatever was encoded after them', () => {
    const sent = fc.array(fc.tuple(fc.integer({ min: 0, max: 2 ** 32 - 1 }), frameWith(data)));
    fc.assert(
      fc.property(sent, (frames) => {
        const decoded = frames.map(([channel, frame]) => encodeFrame(channel, frame)).map(decodeFrame);
        expect(decoded.map(({ channel, frame }) => [channel, comparable(frame)])).toEqual(
          frames.map(([channel, frame]) => [channel, comparable(frame)]),
        );
      }),
      runsOf(200),
    );
  });

  test('that are damaged are refused by name, or give a frame that can be passed on as it is', () => {
    fc.assert(
      fc.property(frameWith(short), damage, (frame, edits) => {
        let decoded;
        try {
          decoded = decodeFrame(damaged(encodeFrame(1, frame), edits));
        } catch (error) {
          return error instanceof PtylineError && error.code === 'bad_frame';
        }
        if (decoded)
          expect(comparable(decodeFrame(encodeFrame(1, decoded.frame)).frame)).toEqual(comparable(decoded.frame));
      }),
      runsOf(2000),
    );
  });
});

describe('a peer', { timeout: PATIENCE }, () => {
  const any = fc.oneof(fc.constantFrom(1, 2, 'a', null, { toString: 1 }), fc.jsonValue({ maxDepth: 1 }));
  const message = fc.record(
    {
      type: fc.constantFrom('call', 'result', 'error', 'progress', 'cancel', 'event', 'ping', 'pong', 'bye', 'later'),
      id: fc.oneof(fc.constant(1), any),
      error: fc.oneof(fc.record({ code: any, message: any, handle: any }, { requiredKeys: [] }), any),
      ...{ method: fc.oneof(fc.constant('m'), any), key: any, at: any, clock: any, name: any, progress: any },
    },
    { requiredKeys: ['type'] },
  );
  const text = fc.oneof(message, any).map((value) => JSON.stringify(value));
  const received = fc.oneof(
    { weight: 4, arbitrary: text },
    fc.tuple(text, damage).map(([json, edits]) => damaged(Buffer.from(json), edits).toString()),
    fc.tuple(frameWith(short), damage).map(([frame, edits]) => damaged(encodeFrame(1, frame), edits)),
  );

  test('settles its calls and closes once, whatever it is sent', async () => {
    await fc.assert(
      fc.asyncProperty(fc.array(received, { maxLength: 4 }), async (messages) => {
        const [listeners, closings] = [{}, []];
        const addEventListener = (type, listener) => (listeners[type] = listener);
        const socket = { bufferedAmount: 0, send: () => undefined, close: () => undefined, addEventListener };
        const peer = new Peer(socket, { request: () => ({}), closed: (error) => closings.push(error) });
        const call = peer.call('m', {}).then(
          () => true,
          (error) => error instanceof PtylineError && typeof error.code === 'string',
        );
        for (const data of messages) listeners.message({ data });
        listeners.close({});
        expect(await Promise.race([call, new Promise((resolve) => setImmediate(resolve, 'never settled'))])).toBe(true);
        expect(closings).toEqual([expect.any(PtylineError)]);
      }),
      runsOf(1000),
    );
  });
});

describe("a holder's messages", { timeout: PATIENCE }, () => {
  const messages = fc.array(fc.tuple(fc.record({ type: fc.string({ unit: 'grapheme' }) }), short), { minLength: 1 });

  function wire(sent) {
    const written = [];
    for (const [message, data] of sent) send({ write: (bytes) => written.push(bytes) }, message, data);
    return Buffer.concat(written);
  }

  function receive(chunks) {
    const [taken, socket] = [[], { destroyed: false, destroy: () => (socket.destroyed = true) }];
    chunks.forEach(receiver(socket, (message, data) => taken.push([message, new Uint8Array(data)])));
    return { taken, destroyed: socket.destroyed };
  }

  test('arrive whole at any split, and damage has the same result at any split', () => {
    fc.assert(
      fc.property(messages, cuts, damage, (sent, places, edits) => {
        expect(receive(cutUp(wire(sent), places))).toEqual({ taken: sent, destroyed: false });
        const bytes = damaged(wire(sent), edits);
        expect(receive(cutUp(bytes, places))).toEqual(receive([bytes]));
      }),
      runsOf(300),
    );
  });
});

test('a message between nodes opens once, and never after damage', { timeout: PATIENCE }, () => {
  const [secret, channel] = [Buffer.alloc(32, 1), Buffer.from('channel')];
  const [from, to] = ['a', 'b'].map((letter) => new Sealing(secret, letter.repeat(18)));
  fc.assert(
    fc.property(short, damage, (value, edits) => {
      const sealed = from.seal(channel, value);
      const changed = damaged(sealed, edits);
      fc.pre(!changed.equals(sealed));
      const opened = [changed, sealed, sealed].map((bytes) => to.open(channel, bytes));
      expect(opened).toEqual([null, { from: 'a'.repeat(18), value }, null]);
    }),
    runsOf(300),
  );
});
