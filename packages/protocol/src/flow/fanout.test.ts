import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endOf } from '../frames.ts';
import { Fanout, FLOW } from './fanout.ts';

const KiB = 1024;
const MiB = 1024 * KiB;

/** A program, its log and its views, on a clock that the test moves. */
class World {
  now = 0;
  timers = [];
  keyframes = 0;
  /** The log has nothing before this. */
  floor = 0;
  fanout = new Fanout(
    {
      keyframe: async () => (
        this.keyframes++,
        { cursor: this.fanout.cursor, cols: 80, rows: 24, data: new Uint8Array(2 * KiB) }
      ),
      read: async (cursor) =>
        cursor < this.floor
          ? []
          : [{ type: 'output', cursor, data: new Uint8Array(Math.min(64 * KiB, this.fanout.cursor - cursor)) }],
      paced() {},
    },
    { now: () => this.now, after: (ms, action) => (this.timers.push({ at: this.now + ms, action }), () => {}) },
    0,
  );

  print(bytes) {
    for (let left = bytes; left > 0; left -= 32 * KiB)
      this.fanout.feed({ type: 'output', cursor: this.fanout.cursor, data: new Uint8Array(Math.min(left, 32 * KiB)) });
  }

  /** `rate` is bytes per millisecond that its link carries, and `latency` is its round trip. Its buffers take `burst` at once. */
  view({ rate = Infinity, latency = 1, burst = 0, pacing = false, cursor, receiver } = {}) {
    const view = { latency, cursor, bytes: 0, skips: 0, frames: 0, busyUntil: 0, reading: true };
    view.subscription = this.fanout.subscribe(
      {
        receiver,
        failed(error) {
          throw error;
        },
        send: (frame) => {
          if (frame.type === 'keyframe') view.skips += frame.full ? 0 : 1;
          else expect(frame.cursor).toBe(view.cursor);
          expect(frame.cursor).toBeGreaterThanOrEqual(view.cursor ?? 0);
          view.cursor = frame.type === 'keyframe' ? frame.cursor : endOf(frame);
          view.bytes += frame.type === 'output' ? frame.data.length : 0;
          view.busyUntil = Math.max(view.busyUntil, this.now - burst / rate) + frame.data.length / rate;
          const frames = ++view.frames;
          this.timers.push({
            at: Math.max(view.busyUntil, this.now) + view.latency,
            action: () => view.reading && view.subscription.ack(frames),
          });
        },
      },
      cursor,
      pacing,
    );
    return view;
  }

  /** The program prints `rate` bytes per millisecond, as far as its controller lets it. */
  async run(ms, rate = 0) {
    for (const end = this.now + ms; this.now < end; this.now++) {
      const paced = this.fanout.pacedTo;
      this.print(Math.min(rate, paced ? paced.cursor + paced.window - this.fanout.cursor : Infinity));
      for (const timer of this.timers.filter(({ at }) => at <= this.now)) {
        this.timers.splice(this.timers.indexOf(timer), 1);
        timer.action();
      }
      for (let turn = 0; turn < 6; turn++) await null;
    }
  }
}

test.each([
  [125, 1],
  [1000, 1],
  [1000, 100],
])(
  'a controller at %i bytes/ms and %i ms gets every byte, fills its link, and queues little',
  async (rate, latency) => {
    const world = new World();
    const controller = world.view({ rate, latency, pacing: true });
    await world.run(5000, 64 * KiB);
    expect(controller.skips).toBe(0);
    expect(controller.bytes).toBeGreaterThan(0.75 * rate * 5000);
    const ahead = (world.fanout.cursor - controller.cursor) / rate + controller.busyUntil - world.now;
    expect(ahead).toBeLessThan(200 + 2 * latency);
    await world.run(1000);
    expect(controller.bytes).toBe(world.fanout.cursor);
  },
);

test.each([
  ['terminal', 40, 70],
  ['terminal', 20, 200],
  ['relay', 10, 25],
])('a %s whose round trip goes from %i to %i ms fills its link again', async (receiver, latency, later) => {
  const world = new World();
  const controller = world.view({ rate: 500, latency, pacing: true, receiver });
  await world.run(1000, 16 * KiB);
  controller.latency = later;
  await world.run(5000, 16 * KiB);
  const before = controller.bytes;
  await world.run(1000, 16 * KiB);
  expect(controller.bytes - before).toBeGreaterThan(0.75 * 500 * 1000);
});

test('a controller that pauses to paint is not taken for a slow link', async () => {
  const world = new World();
  const controller = world.view({ rate: 20_000, pacing: true });
  for (let frame = 0; frame < 40; frame++) {
    controller.busyUntil = Math.max(controller.busyUntil, world.now) + 35;
    await world.run(50, 64 * KiB);
  }
  expect(controller.bytes).toBeGreaterThan(0.75 * 40 * 15 * 20_000);
});

test.each([
  ['terminal', 36 * KiB],
  ['relay', 16 * KiB],
])('a slow %s whose buffers take a burst after each pause is not taken for a fast one', async (receiver, most) => {
  const world = new World();
  const controller = world.view({ rate: 1000, burst: 32 * KiB, pacing: true, receiver });
  await world.run(500, 4 * KiB);
  const windows = [];
  for (let ms = 0; ms < 2000; ms++) {
    await world.run(1, ms % 200 < 70 ? 0 : 4 * KiB);
    windows.push(world.fanout.pacedTo.window);
  }
  expect(Math.max(...windows)).toBeLessThan(most);
  expect(controller.bytes).toBeGreaterThan(0.75 * 1000 * 2500);
});

test('under a flood observers share a few keyframes a second, and then get bytes again', async () => {
  const world = new World();
  const observers = Array.from({ length: 20 }, () => world.view());
  await world.run(3000, 16 * KiB);
  expect(world.keyframes).toBeLessThanOrEqual(1 + 3000 / FLOW.keyframeInterval);
  for (const { skips, bytes } of observers) expect([skips > 5, bytes < 2 * FLOW.burst]).toEqual([true, true]);

  await world.run(1500);
  const before = { ...observers[0] };
  world.print(10);
  expect(observers[0]).toMatchObject({ cursor: world.fanout.cursor, bytes: before.bytes + 10, skips: before.skips });
  await world.run(500);
  expect(world.timers).toEqual([]);
});

test.each([
  [2, false],
  [20, true],
])('of 500 bytes/ms, %i observers skip: %s', async (count, skip) => {
  const world = new World();
  const controller = world.view({ pacing: true });
  const observers = Array.from({ length: count }, () => world.view());
  await world.run(2000, 500);
  expect(controller.bytes).toBe(2000 * 500);
  expect(observers.map(({ skips }) => skips > 0)).toEqual(observers.map(() => skip));
});

test('a relay is given less to queue than a terminal', async () => {
  const windows = [];
  for (const receiver of ['relay', 'terminal']) {
    const world = new World();
    world.view({ rate: 1000, pacing: true, receiver });
    await world.run(2000, 64 * KiB);
    windows.push(world.fanout.pacedTo.window);
  }
  expect(windows[0]).toBeLessThan(windows[1] / 2);
});

test('an observer that stops reading slows nobody, and catches up by keyframe', async () => {
  const world = new World();
  const [controller, observer] = [world.view({ pacing: true }), world.view()];
  await world.run(10);
  observer.reading = false;
  await world.run(4000, 500);
  expect(controller.bytes).toBe(4000 * 500);
  expect(observer.bytes).toBeLessThan(64 * KiB);
  observer.reading = true;
  observer.subscription.ack(observer.frames);
  await world.run(500);
  expect(observer).toMatchObject({ cursor: world.fanout.cursor, skips: 1 });
});

test('a stalled controller stops pacing, and gets what it missed from the log', async () => {
  const world = new World();
  const controller = world.view({ pacing: true });
  await world.run(10);
  controller.reading = false;
  await world.run(FLOW.stall - 100, 8 * KiB);
  expect(world.fanout.cursor).toBeLessThan(128 * KiB);
  await world.run(1200, 8 * KiB);
  expect(world.fanout.cursor).toBeGreaterThan(FLOW.burst + MiB);
  controller.reading = true;
  controller.subscription.ack(controller.frames);
  await world.run(1000);
  expect(controller).toMatchObject({ bytes: world.fanout.cursor, skips: 0 });
});

test('a view that comes back resumes from its cursor, and skips only if that is gone or would take too long', async () => {
  const world = new World();
  world.print(8 * MiB);
  world.floor = 1000;
  const views = [world.view({ cursor: 1234 }), world.view({ cursor: 999 }), world.view({ cursor: 1234, rate: 100 })];
  await world.run(FLOW.resume + 1000);
  expect(views.map(({ cursor, skips }) => [cursor, skips])).toEqual([
    [8 * MiB, 0],
    [8 * MiB, 1],
    [8 * MiB, 1],
  ]);
  expect(views[0].bytes).toBe(8 * MiB - 1234);
});

test('a view that asks to skip gets the present screen, unless it is current', async () => {
  const world = new World();
  world.print(MiB);
  const views = [world.view({ cursor: 0, rate: 100 }), world.view({ cursor: MiB })];
  await world.run(10);
  for (const { subscription } of views) subscription.refresh(true);
  await world.run(500);
  expect(views.map(({ cursor, skips }) => [cursor, skips])).toEqual([
    [MiB, 1],
    [MiB, 0],
  ]);
});

test('whatever happens, each view gets an unbroken stream or a keyframe, and ends up current', async () => {
  const step = fc.oneof(
    fc.record({ print: fc.constantFrom(1, 5 * KiB, 3 * MiB) }),
    fc.record({ wait: fc.constantFrom(1, 150, 2200) }),
    fc.record({ join: fc.record({ rate: fc.constantFrom(200, Infinity), pacing: fc.boolean() }) }),
    fc.record({ toggle: fc.nat(), what: fc.constantFrom('reading', 'pacing', 'refresh', 'trim') }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 14, size: 'max' }), async (steps) => {
      const world = new World();
      const views = [world.view()];
      for (const { print = 0, wait = 1, join, toggle, what } of steps) {
        const view = views[(toggle ?? 0) % views.length];
        if (join) views.push(world.view(join));
        if (what === 'reading') view.reading = !view.reading;
        if (what === 'pacing') view.subscription.setPacing((view.pacing = !view.pacing));
        if (what === 'refresh') view.subscription.refresh();
        if (what === 'trim') world.floor = world.fanout.cursor;
        world.print(print);
        await world.run(wait);
      }
      for (const view of views) {
        view.reading = true;
        view.subscription.setPacing(false);
        view.subscription.ack(view.frames);
      }
      await world.run(FLOW.resume + 2000);
      expect(views.map(({ cursor }) => cursor)).toEqual(views.map(() => world.fanout.cursor));
    }),
    { seed: 1, numRuns: 40 },
  );
});
