import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { RULES, workIn } from './checker/check.ts';
import { growthOf } from './checker/growth.ts';

const MOST_SHOWN = 8;

export function printWork({ sessions, audit, errors, soak }) {
  if (soak) console.table(growthOf(soak.samples));
  console.table(Object.fromEntries(sessions.map((session) => [session.name, workIn(session)])));
  const met = {};
  for (const [kind, count] of Object.values(errors).flatMap(Object.entries)) met[kind] = (met[kind] ?? 0) + count;
  console.log(`${audit.rows.length} audit rows. Errors that callers met:`, met);
}

export function printFindings(findings, { soak }) {
  for (const rule of Object.keys(RULES).filter((rule) => soak || rule !== 'growth')) {
    const messages = findings[rule] ?? [];
    console.log(`${messages.length > 0 ? 'FAILED' : 'ok    '} ${rule}`);
    for (const message of messages.slice(0, MOST_SHOWN)) console.log(`         ${message}`);
    if (messages.length > MOST_SHOWN) console.log(`         and ${messages.length - MOST_SHOWN} more`);
  }
}

/** Saves each service's log, and any evidence, where they outlast the run. */
export function keep(scene, evidence) {
  const directory = mkdtempSync(join(tmpdir(), 'chaos-'));
  for (const { name, log } of scene.services) writeFileSync(join(directory, `${name}.log`), log);
  if (evidence) writeFileSync(join(directory, 'evidence.json'), JSON.stringify(evidence));
  console.log(`The logs${evidence ? ' and the evidence' : ''} are in ${directory}`);
}
