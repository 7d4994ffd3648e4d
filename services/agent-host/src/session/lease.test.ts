import { describe, expect, test } from 'vitest';
import { FREE } from './lease-state.ts';
import { deadline, LEASE, step } from './lease.ts';

const person = (name, kind = 'user') => ({ id: name, name, kind });
const [ann, bob, cat, guest] = [person('ann'), person('bob'), person('cat'), person('guest', 'guest')];
const claim = (actor, view = null) => ({ actor, view });
const take = (actor, more = {}) => ({
  type: 'take',
  by: claim(actor, more.view),
  force: false,
  manages: false,
  ...more,
});
const request = (actor) => ({ type: 'request', by: claim(actor) });
const grant = (by, to, more = {}) => ({ type: 'grant', by, to: claim(to), manages: false, forMs: undefined, ...more });
const release = (by) => ({ type: 'release', by });
const PRESENT = { type: 'presence', present: true };

/** A number lets that many milliseconds pass. */
function after(...actions) {
  let [lease, now] = [FREE, 0];
  const events = [];
  const apply = (action) => {
    const outcome = step(lease, action, now);
    lease = outcome.lease;
    events.push(...outcome.events.map((event) => event.action));
  };
  for (const action of actions) {
    if (typeof action !== 'number') apply(action);
    const end = now + (typeof action === 'number' ? action : 0);
    while (deadline(lease) <= end) {
      now = Math.max(now, deadline(lease));
      apply({ type: 'tick' });
    }
    now = end;
  }
  return {
    holder: lease.holder?.actor.name ?? null,
    view: lease.holder?.view,
    epoch: lease.epoch,
    asking: lease.requests.map(({ actor }) => actor.name),
    last: events.at(-1),
  };
}

test('a free lease is taken, by taking or by asking', () => {
  for (const action of [take(ann), request(ann)])
    expect(after(action)).toMatchObject({ holder: 'ann', epoch: 1, last: 'lease.take' });
});

test('a held lease is refused to others, naming its holder', () => {
  for (const action of [
    take(bob),
    grant(bob, bob),
    release(bob),
    { type: 'deny', by: bob, manages: false, to: 'bob' },
  ]) {
    expect(() => after(take(ann), action)).toThrow('ann has control');
  }
});

test('the holder grants or declines a request', () => {
  const asked = [take(ann), request(bob), request(cat), request(bob)];
  expect(after(...asked)).toMatchObject({ holder: 'ann', epoch: 1, asking: ['bob', 'cat'] });
  expect(after(...asked, grant(ann, cat))).toMatchObject({ holder: 'cat', epoch: 2, asking: ['bob'] });
  expect(after(...asked, { type: 'deny', by: ann, manages: false, to: 'bob' })).toMatchObject({
    holder: 'ann',
    asking: ['cat'],
  });
  expect(after(...asked, release(ann))).toMatchObject({ holder: 'bob', asking: ['cat'] });
});

test('only someone who manages the session can force it', () => {
  expect(() => after(take(ann), take(bob, { force: true }))).toThrow("only the session's owner or a workspace admin");
  expect(after(take(ann), take(bob, { force: true, manages: true }))).toMatchObject({
    holder: 'bob',
    last: 'lease.force',
  });
});

test("one's own other device needs no asking, and one's own call leaves the view in control", () => {
  expect(after(take(ann, { view: 'a' }), take(ann, { view: 'b' }))).toMatchObject({ view: 'b', epoch: 2 });
  expect(after(take(ann, { view: 'a' }), take(ann))).toMatchObject({ view: 'a', epoch: 1 });
});

test("it lapses 30 s after its holder's last view or call", () => {
  expect(after(take(ann), 29_999).holder).toBe('ann');
  expect(after(take(ann), 30_000)).toMatchObject({ holder: null, epoch: 2, last: 'lease.lapse' });
  expect(after(take(ann), 20_000, take(ann), 29_999).holder).toBe('ann');
  const left = [take(ann), PRESENT, 3_600_000, { type: 'presence', present: false }];
  expect([after(...left, 29_999).holder, after(...left, 30_000).holder]).toEqual(['ann', null]);
});

describe('an unanswered request', () => {
  const idle = [take(ann), PRESENT, 300_000];
  test('succeeds after 30 s if the holder has been idle for five minutes', () => {
    expect([after(...idle, request(bob), 29_999).holder, after(...idle, request(bob), 30_000).holder]).toEqual([
      'ann',
      'bob',
    ]);
  });
  test('waits while the holder is active', () => {
    expect(after(...idle, request(bob), 29_000, { type: 'active' }, 299_999).holder).toBe('ann');
  });
  test("never succeeds if it is a guest's, and expires", () => {
    expect(after(...idle, request(guest), LEASE.requestExpiry)).toMatchObject({ holder: 'ann', asking: [] });
    expect(after(...idle, request(guest), release(ann)).holder).toBeNull();
  });
  test('nor if it is from a user who came by a link', () => {
    const byLink = { type: 'request', by: { ...claim(bob), asks: true } };
    expect(after(...idle, byLink, LEASE.requestExpiry)).toMatchObject({ holder: 'ann', asking: [] });
    expect(after(...idle, byLink, release(ann)).holder).toBeNull();
  });
});

describe('a timed grant', () => {
  const lent = [take(ann, { view: 'a' }), grant(ann, bob, { forMs: 600_000 })];
  test('lasts its time, with or without a view, and then goes back', () => {
    expect(after(...lent, request(cat), 599_999).holder).toBe('bob');
    expect(after(...lent, 600_000)).toMatchObject({ holder: 'ann', view: 'a', last: 'lease.expire' });
  });
  test('is not stretched by passing it on, or to oneself', () => {
    for (const to of [cat, bob])
      expect(after(...lent, 1000, grant(bob, to, { forMs: 9e6 }), 599_000).holder).toBe('ann');
  });
  test('ends when it is handed back', () => {
    expect(after(...lent, grant(bob, ann), PRESENT, 9e6).holder).toBe('ann');
  });
  test('does not go back to someone who was revoked', () => {
    expect(after(...lent, { type: 'revoke', id: 'ann' }, 600_000).holder).toBeNull();
  });
});

test('revocation frees it at once, and withdraws a request', () => {
  expect(after(take(ann), PRESENT, { type: 'revoke', id: 'ann' })).toMatchObject({
    holder: null,
    epoch: 2,
    last: 'lease.revoke',
  });
  expect(after(take(ann), request(bob), { type: 'revoke', id: 'bob' })).toMatchObject({ holder: 'ann', asking: [] });
});
