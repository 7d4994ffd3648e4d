/** Judges the evidence of a round. It starts nothing, asks nobody, and imports nothing of the driver or the product. */
import { audit } from './audit.ts';
import { growth } from './growth.ts';
import { controllers, input } from './input.ts';
import { recordings, views } from './output.ts';
import { runs } from './runs.ts';
import { sum } from './tally.ts';

function* shells({ sessions }) {
  for (const { name, program, reported } of sessions) {
    if (!program.running) yield `the program of ${name} is gone`;
    if (reported.state !== 'running' || reported.pid !== program.pid || !reported.online)
      yield `${name} started as pid ${program.pid}, and is now ${JSON.stringify(reported)}`;
  }
}

const recovery = ({ crashes, stalls }) => [...crashes, ...stalls];

/** How much was done in each session, and how much of its output could be compared. */
export function workIn({ kind, recording, printed, sent, leases, views, runs }) {
  const recorded = sum(recording, ({ text }) => text?.length ?? 0);
  const gaps = recording.filter(({ text }) => text === undefined).length;
  if (kind === 'shell')
    return {
      runs: runs.filter(({ answers }) => answers.some(({ status }) => status === 'done')).length,
      recorded,
      gaps,
    };
  return {
    lines: sent.filter(({ outcome }) => outcome === 'acknowledged').length,
    leases: new Set(leases).size,
    printed: printed.length,
    viewed: Math.min(...views.map(({ stretches }) => sum(stretches, ({ text }) => text.length))),
    skips: sum(views, ({ stretches }) => stretches.length - 1),
    recorded,
    gaps,
  };
}

/** With no work there would be nothing to lose. Each session must have had a share for every fault. */
function* work({ sessions, audit, faults, planned }) {
  if (faults < planned) yield `only ${faults} of ${planned} faults were injected`;
  const least = {
    lines: faults / 3,
    runs: faults / 5,
    leases: faults / 10,
    viewed: 10 * faults,
    recorded: 10 * faults,
  };
  const changes = audit.changes.filter(({ acknowledged }) => acknowledged).length;
  const amounts = [
    ...sessions.flatMap((session) => Object.entries(workIn(session)).map((amount) => [session.name, ...amount])),
    ['the clerk', 'changes', changes],
  ];
  for (const [name, what, amount] of amounts) {
    const wanted = { ...least, changes: faults / 10 }[what];
    if (amount < Math.max(2, wanted)) yield `${name} has too little to go by: ${amount} ${what}`;
  }
  for (const kind of ['desk', 'shell']) if (!sessions.some((each) => each.kind === kind)) yield `there was no ${kind}`;
}

export const RULES = { shells, views, recordings, input, runs, controllers, audit, recovery, work, growth };

/** Gives each rule that is broken, with how. */
export function check(evidence) {
  const findings = Object.entries(RULES).map(([rule, broken]) => [rule, [...broken(evidence)]]);
  return Object.fromEntries(findings.filter(([, messages]) => messages.length > 0));
}
