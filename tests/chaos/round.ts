import { setTimeout as sleep } from 'node:timers/promises';
import { FAULTS } from './faults.ts';
import { describe } from './plan.ts';

/**
 * Puts a working crew through waves of faults. After every `recoverEvery` waves and after the last, everyone must get
 * something done before it goes on. It gives how many faults it injected, the milliseconds that each recovery took,
 * and where in the work each disk was full.
 */
export async function weather(scene, crew, waves, { calm = 1500, recoverEvery = 8, signal, say = () => undefined }) {
  const outcome = { faults: 0, recoveries: [], fullDisks: [] };

  async function suffer(fault) {
    await sleep(fault.after, null, { signal });
    say(describe(fault));
    const before = fault.kind === 'fill disk' && crew.placeAt(fault.target);
    const undo = await FAULTS[fault.kind].inject(scene, fault);
    outcome.faults++;
    await sleep(fault.lasts, null, { signal }).finally(undo);
    if (before)
      outcome.fullDisks.push({ host: fault.target, killed: fault.crash, before, after: crew.placeAt(fault.target) });
  }

  if (!(await crew.progress())) return outcome;
  for (const [index, wave] of waves.entries()) {
    // Every fault is undone before a failure is passed on, so that nothing stays frozen.
    const suffering = wave.map(suffer);
    await Promise.allSettled(suffering);
    await Promise.all(suffering);
    if ((index + 1) % recoverEvery === 0 || wave === waves.at(-1)) {
      const since = performance.now();
      if (!(await crew.progress())) break;
      outcome.recoveries.push(performance.now() - since);
      say(`Everyone is at work again after ${(outcome.recoveries.at(-1) / 1000).toFixed(1)} s.`);
    } else await sleep(calm, null, { signal });
  }
  return outcome;
}
