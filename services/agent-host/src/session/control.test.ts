import { PtylineError } from '@ptyline/protocol';
import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Control } from './control.ts';
import { InputPath } from './input.ts';
import { FREE } from './lease-state.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const PEOPLE = ['ann', 'bob', 'cat'].map((name) => ({ id: name, name, kind: 'user' }));
const VIEWS = PEOPLE.flatMap((actor) => [1, 2].map((number) => ({ id: `${actor.id}${number}`, actor })));

/** A session's lease across hosts: a disk that may refuse, and a holder that remembers the newest epoch. */
class World {
  disk = JSON.stringify({ owner: { kind: 'user' }, lease: FREE, views: [] });
  diskWorks = true;
  holderEpoch = 0;
  /** Every epoch that was ever announced, and whose it was. */
  owners = new Map();
  attached = new Map();

  startHost() {
    this.control?.close();
    this.attached.clear();
    const stored = JSON.parse(this.disk);
    this.control = new Control(stored, {
      journal: () => {},
      changed: (newEpoch) => {
        if (this.diskWorks) this.disk = JSON.stringify(stored);
        if (newEpoch) this.holderEpoch = Math.max(this.holderEpoch, stored.lease.epoch);
        this.check(stored.lease);
      },
    });
    const link = { open: true, send: ({ epoch }) => (this.accepted = epoch === this.holderEpoch) };
    this.input = new InputPath(
      link,
      this.control,
      { begin: () => {} },
      { refused: () => {}, typed: () => {}, sent: () => {} },
    );
    this.control.resume(this.holderEpoch);
  }

  check({ epoch, holder }) {
    const owner = holder ? `${holder.actor.id}/${holder.view}` : 'nobody';
    expect(epoch).toBeGreaterThanOrEqual(Math.max(0, ...this.owners.keys()));
    expect(owner).toBe(this.owners.get(epoch) ?? owner);
    this.owners.set(epoch, owner);
  }

  /** Every view and epoch under which input gets through. */
  typists() {
    const tries = [...this.attached.values()].flatMap((view) =>
      [...this.owners.keys()].slice(-4).map((epoch) => ({ view, epoch })),
    );
    return tries
      .filter(({ view, epoch }, writer) => {
        this.accepted = false;
        this.input.fromView(
          view,
          {
            epoch,
            writer: writer * 3 + PEOPLE.indexOf(view.actor),
            seq: 1,
            at: performance.now(),
            data: new Uint8Array(1),
          },
          () => {},
        );
        return this.accepted;
      })
      .map(({ view, epoch }) => [view.id, epoch]);
  }

  do({ kind, view: { id, actor }, other, flag, manages, take, ms }) {
    const { control } = this;
    const own = () => control.claim({ actor }, flag ? id : undefined);
    const leave = (reason) => {
      if (this.attached.has(id)) control.detach(this.attached.get(id), reason);
      this.attached.delete(id);
    };
    ({
      attach: () => {
        const view = { id, actor, client: 'test', readOnly: flag && !manages, end: () => leave('opened again') };
        control.attach(view, { actor, can: { control: true, manage: manages } }, take);
        this.attached.set(id, view);
      },
      leave: () => leave(flag ? 'dropped' : undefined),
      take: () => control.apply({ type: 'take', by: own(), force: take === 'force', manages }),
      request: () => control.apply({ type: 'request', by: own() }),
      grant: () =>
        control.apply({ type: 'grant', by: actor, manages, to: control.grantee(other), forMs: flag ? ms : undefined }),
      deny: () => control.apply({ type: 'deny', by: actor, manages, to: other.id }),
      release: () => control.apply({ type: 'release', by: actor }),
      revoke: () => control.apply({ type: 'revoke', id: actor.id }),
      wait: () => vi.advanceTimersByTime(ms),
      disk: () => (this.diskWorks = flag),
      restart: () => this.startHost(),
    })[kind]();
  }
}

const action = fc.record({
  kind: fc.constantFrom(
    'attach',
    'attach',
    'attach',
    'leave',
    'take',
    'request',
    'grant',
    'deny',
    'release',
    'revoke',
    'wait',
    'disk',
    'restart',
  ),
  view: fc.constantFrom(...VIEWS),
  other: fc.constantFrom(...PEOPLE),
  flag: fc.boolean(),
  manages: fc.boolean(),
  take: fc.constantFrom('no', 'free', 'own', 'force'),
  ms: fc.constantFrom(1000, 31_000, 400_000),
});

test('under any order of requests, drops, restarts and failed stores, an epoch has one owner and only the newest types', () => {
  fc.assert(
    fc.property(fc.array(action, { maxLength: 50, size: 'max' }), (actions) => {
      const world = new World();
      world.startHost();
      for (const each of actions) {
        try {
          world.do(each);
        } catch (error) {
          if (!(error instanceof PtylineError)) throw error;
        }
        const { lease, controllingView } = world.control;
        world.check(lease);
        expect(world.typists()).toEqual(controllingView ? [[lease.holder.view, lease.epoch]] : []);
      }
      world.control.close();
    }),
    { seed: 1, numRuns: 400 },
  );
});

function heldByAnn() {
  const world = new World();
  world.startHost();
  world.do({ kind: 'attach', view: VIEWS[0], take: 'free' });
  return world;
}

test('a lease outlives its host, and lapses if its view does not come back', () => {
  const world = heldByAnn();
  world.startHost();
  vi.advanceTimersByTime(29_000);
  expect(world.control.lease).toMatchObject({ epoch: 1, holder: { view: 'ann1' } });
  vi.advanceTimersByTime(1000);
  expect(world.control.lease).toMatchObject({ epoch: 2, holder: null });
});

test('after a change that could not be stored, the next host gives the lease to nobody', () => {
  const world = heldByAnn();
  world.diskWorks = false;
  world.do({ kind: 'attach', view: VIEWS[2], take: 'force', manages: true });
  world.startHost();
  expect(world.control.lease).toMatchObject({ epoch: 3, holder: null });
});

test('leaving with a request open withdraws it, and losing the link does not', () => {
  for (const dropped of [false, true]) {
    const world = heldByAnn();
    for (const kind of ['attach', 'request']) world.do({ kind, view: VIEWS[2], take: 'no', flag: kind === 'request' });
    world.do({ kind: 'leave', view: VIEWS[2], flag: dropped });
    expect(world.control.lease.requests).toHaveLength(dropped ? 1 : 0);
  }
});
