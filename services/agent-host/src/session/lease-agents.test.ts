import { PtylineError } from '@ptyline/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FREE } from './lease-state.ts';
import { deadline, LEASE, step } from './lease.ts';

const [holder, colleague] = ['holder', 'colleague'].map((name) => ({ id: name, name, kind: 'user' }));
const [auto, asking] = ['auto', 'asking'].map((name) => ({ id: name, name, kind: 'agent' }));
const claim = (actor, view = null) => ({ actor, view, asks: actor === asking });
const take = (actor, view, force = false) => ({ type: 'take', by: claim(actor, view), force, manages: force });
const request = (actor) => ({ type: 'request', by: claim(actor) });
const grant = (by, to, forMs) => ({ type: 'grant', by, to: claim(to), manages: false, forMs });
const approve = (by, remembered = false) => ({ type: 'approveRun', agent: asking, by, remembered });
const handBack = (by) => ({ type: 'handBack', by, manages: false });
const release = (by) => ({ type: 'release', by });
const END = { type: 'endRun' };

/** A number lets that many milliseconds pass. */
function advance({ lease, now }, action) {
  if (typeof action !== 'number') return { lease: step(lease, action, now).lease, now };
  while (deadline(lease) <= now + action) lease = step(lease, { type: 'tick' }, deadline(lease)).lease;
  return { lease, now: now + action };
}

function after(...actions) {
  const { lease } = actions.reduce(advance, { lease: FREE, now: 0 });
  const { actor, view, scope, until, returnTo } = lease.holder ?? {};
  const out = lease.takenOver.map(({ agent }) => agent.name);
  return { holder: actor?.name ?? null, view, scope, until, lender: returnTo?.actor.name, out };
}

test('an approval lends the lease for one run, and it returns to the same view', () => {
  const lent = [take(holder, 'tab'), approve(holder)];
  expect(after(...lent)).toMatchObject({ holder: 'asking', scope: 'run', view: null, lender: 'holder' });
  expect(() => after(...lent, take(asking))).toThrow('only once a person gives you control');
  expect(after(...lent, END)).toMatchObject({ holder: 'holder', view: 'tab' });
  expect(after(approve(holder), END).holder).toBeNull();
  expect(() => after(take(colleague), approve(holder))).toThrow('colleague has control');
});

test('an approval displaces another agent, and a remembered one does not', () => {
  const lent = [take(holder, 'tab'), grant(holder, auto)];
  expect(after(...lent, approve(holder))).toMatchObject({ holder: 'asking', lender: 'holder' });
  expect(() => after(...lent, approve(holder, true))).toThrow('auto has control');
});

test("a loan neither outlasts nor stretches its lender's own time", () => {
  const timed = [take(holder), grant(holder, colleague, 10_000)];
  expect(after(...timed, grant(colleague, auto, 60_000))).toMatchObject({ holder: 'auto', until: 10_000 });
  expect(after(...timed, approve(colleague), END)).toMatchObject({ holder: 'colleague', until: 10_000 });
  expect(after(...timed, grant(colleague, auto), take(colleague), 10_000).holder).toBe('holder');
});

test('a person takes over at once, and the agent stays out even after their lease lapses', () => {
  for (const way of [take(colleague), request(colleague)])
    expect(after(take(auto), way)).toMatchObject({ holder: 'colleague', out: ['auto'] });
  const lapsed = [take(auto), take(colleague), request(auto), LEASE.lapse];
  expect(after(...lapsed).holder).toBeNull();
  expect(() => after(...lapsed, take(auto))).toThrow('colleague took over');
  expect(after(...lapsed, handBack(holder))).toMatchObject({ holder: 'auto', out: [] });
  expect(after(take(auto), take(colleague), release(colleague), take(auto)).holder).toBe('auto');
});

test('handing back gives what the agent had and no more', () => {
  const lent = [take(holder), approve(holder), take(holder)];
  expect(after(...lent, handBack(holder))).toMatchObject({ holder: 'asking', scope: 'run', lender: 'holder' });
  expect(after(...lent, END, handBack(holder))).toMatchObject({ holder: 'holder', out: [] });
  expect(after(approve(holder), take(holder), END, handBack(holder)).holder).toBeNull();
  expect(after(take(auto), take(holder), handBack(holder))).toMatchObject({ holder: 'auto', lender: undefined });
  expect(after(take(auto), take(holder), { type: 'revoke', id: 'auto' }, handBack(holder)).holder).toBeNull();
});

test('after a takeover a new approval lets the agent in, and a remembered one does not', () => {
  const taken = [approve(holder), take(holder), END];
  expect(() => after(...taken, approve(holder, true))).toThrow('holder took over');
  expect(after(...taken, approve(holder))).toMatchObject({ holder: 'asking', out: [] });
});

test("an agent's request never succeeds by a person's silence", () => {
  expect(after(take(holder), { type: 'presence', present: true }, request(auto), 9 * 60_000).holder).toBe('holder');
  expect(() => after(take(holder), take(auto, null, true))).toThrow('holder has control');
});

test('whatever happens, an agent that must ask has the keys only by a grant, and a run only by an approval', () => {
  const anyone = fc.constantFrom(holder, colleague, auto, asking);
  const person = fc.constantFrom(holder, colleague);
  const action = fc.oneof(
    fc.tuple(anyone, fc.constantFrom(null, 'tab'), fc.boolean()).map((args) => take(...args)),
    fc.tuple(anyone, anyone, fc.constantFrom(undefined, 5000)).map((args) => grant(...args)),
    fc.tuple(person, fc.boolean()).map((args) => approve(...args)),
    ...[request, release, handBack].map((make) => anyone.map(make)),
    fc.constantFrom(END, 6000, 31_000, 400_000),
  );
  fc.assert(
    fc.property(fc.array(action, { maxLength: 40, size: 'max' }), (actions) => {
      let state = { lease: FREE, now: 0 };
      for (const each of actions) {
        const before = state.lease;
        try {
          state = advance(state, each);
        } catch (error) {
          if (!(error instanceof PtylineError)) throw error;
        }
        const { actor, scope } = state.lease.holder ?? {};
        if (actor !== asking || (before.holder?.actor === asking && before.holder.scope === scope)) continue;
        const had = before.takenOver.at(-1);
        expect(each.by.kind).toBe('user');
        if (each.type === 'handBack') expect([had.agent, had.scope]).toEqual([asking, scope]);
        else expect(each.type).toBe(scope === 'keys' ? 'grant' : 'approveRun');
      }
    }),
    { seed: 1, numRuns: 1500 },
  );
});
