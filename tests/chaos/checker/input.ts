import { tally } from './tally.ts';

const desks = ({ sessions }) => sessions.filter(({ kind }) => kind === 'desk');

/** The program read each acknowledged line once, each refused one never, no other twice, and each person's in order. */
export function* input(evidence) {
  for (const { name, typed, sent } of desks(evidence)) {
    const times = tally(typed);
    for (const { text, outcome } of sent) {
      if (times(text) > 1) yield `${name} read "${text}" ${times(text)} times`;
      if (times(text) === 0 && outcome === 'acknowledged') yield `${name} never read "${text}", which was acknowledged`;
      if (times(text) > 0 && outcome === 'refused') yield `${name} read "${text}", which was refused`;
    }
    const known = new Set(sent.map(({ text }) => text));
    const latest = new Map();
    for (const text of typed) {
      const [by, number] = text.split(' ');
      if (!known.has(text)) yield `${name} read ${JSON.stringify(text)}, which nobody typed`;
      else if (Number(number) < latest.get(by)) yield `${name} read "${text}" after line ${latest.get(by)}`;
      latest.set(by, Number(number));
    }
  }
}

/** Each epoch has one holder, whoever is asked, and the program read nobody else's keys until the next. */
export function* controllers(evidence) {
  for (const { name, id, typed, sent, leases } of desks(evidence)) {
    const audited = evidence.audit.rows
      .filter(
        ({ sessionId, action, outcome }) =>
          sessionId === id && /^lease\.(take|force)$/.test(action) && outcome === 'ok',
      )
      .map(({ actor, details }) => `${details.epoch} ${actor.name}`);
    const holders = new Map();
    for (const [epoch, holder] of [...new Set([...leases, ...audited])].map((lease) => lease.split(' '))) {
      if (holders.has(epoch)) yield `${name} gave epoch ${epoch} to ${holders.get(epoch)} and to ${holder}`;
      holders.set(epoch, holder);
    }
    const lines = new Map(sent.map((line) => [line.text, line]));
    let newest = 0;
    for (const { text, by, epoch, outcome } of typed.flatMap((text) => lines.get(text) ?? [])) {
      if (outcome === 'uncontrolled' || holders.get(String(epoch)) !== by)
        yield `${name} read "${text}", typed without control`;
      if (epoch < newest) yield `${name} read "${text}" of epoch ${epoch} after keys of epoch ${newest}`;
      newest = Math.max(newest, epoch);
    }
  }
}
