import { FAULTS } from './faults.ts';
import { randomFrom } from './random.ts';

/** Milliseconds. These outlast the limit on late input, a frozen node's locks, and a link's heartbeats. */
const LONG = [5000, 12_000, 22_000];
const STEPS = [10_000, 120_000, 7_200_000];

/** The names that a scene and its crew will have, which is all that a plan needs. */
export function outline({ hosts }) {
  const numbers = Array.from({ length: hosts }, (_, at) => at + 1);
  const relays = ['relay-1', 'relay-2'];
  const links = [
    ...relays.flatMap((relay) => [`${relay} to postgres`, `${relay} to redis`]),
    ...numbers.flatMap((number) => [`host-${number}`, `person-${number}a`, `person-${number}b`, `agent-${number}`]),
    'clerk',
  ];
  return {
    relays: relays.map((name) => ({ name })),
    hosts: numbers.map((number) => ({ name: `host-${number}` })),
    links: new Set(links),
  };
}

/**
 * The seed's faults, in waves of up to four that overlap. Kinds are dealt from a shuffled pack, so each comes equally
 * often. A `brief` plan has nothing that takes a time-out to notice.
 */
export function plan(scene, { seed, faults, brief = false, only = /^/ }) {
  const targetsOf = (kind) => FAULTS[kind].targets(scene).filter((target) => only.test(`${kind} (${target})`));
  const kinds = Object.keys(FAULTS).filter((kind) => targetsOf(kind).length > 0);
  if (kinds.length === 0)
    throw new Error(`No fault matches ${only}. The kinds are: ${Object.keys(FAULTS).join(', ')}.`);
  const random = randomFrom(seed, 'plan');
  const [waves, pack] = [[], []];
  for (let [number, room] = [1, 0]; number <= faults; number++, room--) {
    if (pack.length === 0) pack.push(...random.shuffled(kinds));
    const kind = pack.pop();
    const target = random.pick(targetsOf(kind));
    const part = `${target} ${FAULTS[kind].part ?? (kind.endsWith('link') ? 'link' : 'process')}`;
    if (room === 0 || waves.at(-1).some((fault) => fault.part === part)) {
      waves.push([]);
      room = random.between(brief ? 3 : 1, 4);
    }
    waves.at(-1).push({
      ...{ number, kind, target, part },
      after: random.between(0, brief ? 200 : 800),
      lasts: !brief && random.chance(0.06) ? random.pick(LONG) : random.between(300, brief ? 700 : 2500),
      ...(kind.endsWith('clock') && { step: random.pick(STEPS) * random.pick([1, -1]) }),
      ...(kind === 'fill disk' && { crash: random.chance(0.5) }),
      ...(kind === 'black-hole link' && { reset: brief }),
    });
  }
  return waves;
}

export function describe({ number, kind, target, lasts, step, crash }) {
  const detail = step ? ` by ${step / 1000} s` : crash ? ', then kill the host' : '';
  return `${number}. ${kind}${kind.endsWith(target) ? '' : ` (${target})`}${detail}, ${(lasts / 1000).toFixed(1)} s`;
}
