import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { parseDuration } from '@ptyline/protocol';
import { check } from './checker/check.ts';
import { Crew } from './crew.ts';
import { readEvidence } from './evidence.ts';
import { gather } from './gather.ts';
import { outline, plan } from './plan.ts';
import { keep, printFindings, printWork } from './report.ts';
import { weather } from './round.ts';
import { middlemen, sabotage, SABOTAGE } from './sabotage.ts';
import { Scene } from './scene.ts';
import { soak } from './soak.ts';

const USAGE = `Usage: npm run chaos -- [OPTION...]
  --seed N          Picks the faults. Random by default.
  --faults N        200 by default
  --hosts N         3 by default
  --only REGEX      Only the faults that match, such as 'kill relay|link .*postgres'
  --sabotage NAME   Breaks a promise on purpose, so the check must fail: all, ${Object.keys(SABOTAGE).join(', ')}
  --soak DURATION   Steady work and no faults, watching memory and descriptors: such as 1h
  --keep            Keeps the logs and the evidence of a run that passes too
  --check FILE      Checks the evidence.json that a run kept`;

function readOptions() {
  const text = { type: 'string' };
  const names = ['seed', 'faults', 'hosts', 'only', 'sabotage', 'soak', 'check'];
  const { values } = parseArgs({
    options: {
      ...Object.fromEntries(names.map((name) => [name, text])),
      keep: { type: 'boolean' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  const number = (name, byDefault, least) => {
    if (values[name] === undefined) return byDefault;
    if (/^\d+$/.test(values[name]) && Number(values[name]) >= least) return Number(values[name]);
    throw new Error(`--${name} takes a whole number from ${least}, not "${values[name]}".`);
  };
  const sabotage = Object.keys(SABOTAGE).filter((name) => [name, 'all'].includes(values.sabotage));
  if (values.sabotage !== undefined && sabotage.length === 0)
    throw new Error(`There is no sabotage "${values.sabotage}".`);
  const soak = values.soak === undefined ? null : parseDuration(values.soak);
  if (soak !== null && soak < 60_000) throw new Error('--soak takes at least 1m.');
  if (soak && (values.faults || values.only)) throw new Error('A soak has no faults: leave out --faults and --only.');
  return {
    ...{ help: values.help, evidence: values.check !== undefined && readEvidence(values.check), keep: values.keep },
    ...{
      seed: number('seed', randomInt(1e6), 0),
      hosts: number('hosts', 3, 1),
      only: new RegExp(values.only ?? ''),
      sabotage,
      soak,
    },
    faults: soak ? 0 : number('faults', 200, 0),
  };
}

function passes(evidence) {
  const findings = check(evidence);
  printWork(evidence);
  printFindings(findings, evidence);
  return Object.keys(findings).length === 0;
}

/** True if all is well. */
async function run(options, signal) {
  const { seed, faults, sabotage: breaking } = options;
  const say = (text) => console.log(`${new Date().toISOString().slice(11, 21)} ${text}`);
  say(`Seed ${seed}. Starting Postgres, Redis, nginx, two nodes and ${options.hosts} hosts.`);
  const scene = await Scene.start(options);
  let evidence;
  let well = false;
  try {
    const stage = { scene, middlemen: breaking.length > 0 ? middlemen(scene) : null };
    const crew = (stage.crew = await Crew.hire(scene, { seed, signal, route: stage.middlemen?.route }));
    crew.start();
    const soaked = options.soak && (await soak(scene, crew, { ms: options.soak, seed, signal, say }));
    const outcome = await weather(scene, crew, plan(scene, options), { signal, say });
    // With few faults or none, there would otherwise be too little work to check.
    if (crew.stalls.length === 0) await crew.progress();
    await crew.rest();
    if (breaking.length > 0) await sabotage(stage, breaking);
    evidence = { seed, planned: faults, soak: soaked, ...outcome, ...(await gather(scene, crew)) };
    well = passes(evidence);
    say(`${well ? 'Passed' : 'Failed'} with seed ${seed}, after ${outcome.faults} faults.`);
    return well;
  } finally {
    if ((!well || options.keep) && signal.reason !== 'interrupted') keep(scene, evidence);
    await scene.close();
  }
}

let options;
try {
  options = readOptions();
  // This refuses an --only that matches nothing.
  plan(outline(options), options);
  if (process.platform !== 'linux') throw new Error('This needs Linux, for /proc and prlimit.');
} catch (error) {
  console.error(`${error.message}\n\n${USAGE}`);
  process.exit(2);
}

if (options.help) console.log(USAGE);
else if (options.evidence) process.exitCode = passes(options.evidence) ? 0 : 1;
else {
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort('interrupted'));
  process.stdout.on('error', () => stopping.abort('interrupted'));
  process.on('uncaughtException', (error) => stopping.abort(error));
  const well = await run(options, stopping.signal).catch((error) => console.error(stopping.signal.reason ?? error));
  process.exit(stopping.signal.reason === 'interrupted' ? 130 : well && !stopping.signal.aborted ? 0 : 1);
}
