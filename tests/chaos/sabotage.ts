import { deflateSync } from 'node:zlib';
import { encodeEntries } from '../../packages/recording/src/entries.ts';
import { entriesOf } from '../../packages/recording/src/making/packing.ts';
import { isRunning, waitFor } from '../support/machine.ts';
import { query } from '../support/postgres.ts';
import { Middleman } from './middleman.ts';

const isOutput = ({ type }) => type === 'output';

/** Puts a middleman on each person's link. `route` is for `Crew.hire`. */
export function middlemen(scene) {
  const byName = new Map();
  async function route(name, url) {
    if (!name.startsWith('person')) return url;
    byName.set(name, await Middleman.to(url, scene.nodes));
    return byName.get(name).url;
  }
  return { route, of: ({ name }) => byName.get(name) };
}

/** Has a person who is in control type one line, whose frame is changed on its way. */
async function typeThrough({ crew: { people }, middlemen }, change) {
  const [person] = people;
  const line = person.line(await control(person), 'unknown');
  void middlemen.of(person).meddle(({ type }) => type === 'input', change);
  if (await person.view.deliver(Buffer.from(`${line.text}\r\n`))) line.outcome = 'acknowledged';
}

async function control(person) {
  const [{ view }, epoch] = [person, await person.takeControl()];
  await waitFor('control', () => view.controlling && view.session.epoch === epoch);
  return epoch;
}

/** Has the echo of a line changed on its way to one person's view. */
async function showThrough(stage, index, change) {
  const meddled = stage.middlemen.of(stage.crew.people[index]).meddle(isOutput, change);
  await stage.crew.people[0].insistOnLine();
  await meddled;
}

/** Rewrites the output in the first stored chunk of a session's recording that has the text. */
async function rewriteChunk({ scene }, kind, text, replacement) {
  const { databaseUrl } = scene.nodes;
  const { id } = scene.sessions.find((session) => session.kind === kind);
  await scene.owner.insist('recording.describe', { recording: id });
  for (const chunk of await query(databaseUrl, `select * from chunks where recording_id = '${id}' order by seq`)) {
    const entries = entriesOf({ data: chunk.data, cursor: 0, offset: 0, time: 0 });
    const entry = entries.find((each) => isOutput(each) && Buffer.from(each.data).includes(text));
    if (!entry) continue;
    entry.data = Buffer.from(Buffer.from(entry.data).toString('latin1').replace(text, replacement), 'latin1');
    const data = deflateSync(encodeEntries(entries)).toString('hex');
    return query(
      databaseUrl,
      `update chunks set data = '\\x${data}' where recording_id = '${id}' and seq = ${chunk.seq}`,
    );
  }
  throw new Error(`No chunk has ${text}`);
}

/**
 * Ways to break each promise for real, from outside the product, while the crew is at rest. Each names the `rule` that
 * must then fail, and what it must `say`.
 */
export const SABOTAGE = {
  'drop-output': {
    rule: 'views',
    says: /person-1b has .* where the program printed/,
    act: (stage) => showThrough(stage, 1, () => []),
  },
  'repeat-output': {
    rule: 'views',
    says: /person-1a has .* where the program printed/,
    act: (stage) => showThrough(stage, 0, (frame) => [frame, frame]),
  },
  'drop-input': {
    rule: 'input',
    says: /never read "person-1a \d+", which was acknowledged/,
    act: (stage) => typeThrough(stage, (frame) => [{ ...frame, data: new Uint8Array() }]),
  },
  'repeat-input': {
    rule: 'input',
    says: /read "person-1a \d+" 2 times/,
    act: (stage) => typeThrough(stage, (frame) => [{ ...frame, writer: 1, seq: 1 }, frame]),
  },
  'second-controller': {
    rule: 'controllers',
    says: /read "person-1b \d+", typed without control/,
    async act({ crew: { people } }) {
      const epoch = await control(people[0]);
      const { text } = people[1].line(epoch, 'unknown');
      people[0].send(text, epoch);
      await waitFor('the line to be read', () => people[0].desk.read('typed').includes(`${text}\r`));
    },
  },
  'run-again': {
    rule: 'runs',
    says: /in shell-1 was executed 2 times/,
    act: ({ crew: { agents } }) =>
      agents[0].exec(
        agents[0].runs.findLast(({ answers }) => answers[0]?.status === 'done'),
        'another key',
      ),
  },
  'kill-holder': {
    rule: 'shells',
    says: /the program of shell-\d is gone/,
    async act({ scene }) {
      const { holder, pid, id } = scene.sessions.at(-1);
      process.kill(holder, 'SIGKILL');
      await waitFor('the shell to end', () => !isRunning(pid));
      const ended = async () => (await scene.owner.insist('recording.describe', { recording: id })).state === 'ended';
      await waitFor('its recording to end', ended);
    },
  },
  'alter-audit-row': {
    rule: 'audit',
    says: /audit.verify fails: .*row 3\b/i,
    act: ({ scene }) => query(scene.nodes.databaseUrl, "update audit set actor_name = 'nobody' where id = 3"),
  },
  'drop-recorded': {
    rule: 'recordings',
    stored: true,
    says: /desk-1 has .* where the program printed/,
    act: (stage) => rewriteChunk(stage, 'desk', 'line 1\r\n', ''),
  },
  'repeat-recorded': {
    rule: 'recordings',
    stored: true,
    says: /shell-1 has the result of run 1 2 times/,
    act: (stage) => rewriteChunk(stage, 'shell', 'result-1\r\n', 'result-1\r\nresult-1\r\n'),
  },
};

/** Stored rows are changed last, since a later upload could replace them. */
export async function sabotage(stage, names) {
  const chosen = names.map((name) => SABOTAGE[name]);
  for (const { act } of chosen.filter(({ stored }) => !stored)) await act(stage);
  await stage.crew.rest();
  for (const { act } of chosen.filter(({ stored }) => stored)) await act(stage);
}
