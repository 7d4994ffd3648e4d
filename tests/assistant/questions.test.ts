import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { SHELLS, startShell, until } from '../support/shells.ts';
import { Stack, waitFor } from '../support/stack.ts';
import { auditFromNow, codeOf, outcome, rest, Wire } from '../support/wire.ts';
import { launch, Tab } from '../web/browser.ts';

const INSERTED = 'Enter runs it, Backspace edits it, Ctrl-C drops it.';
const OFFERED = 'Enter ## at an empty prompt to put the command on your line.';
const AWKWARD = `what's $(touch ran) \`touch ran\` !! C# issue #12 "é`;
/** Whatever would change a line that is typed key by key, or run a comment. */
const HAZARDS = {
  bash: `shopt -u interactive_comments; set -H; bind -m vi-insert Control-l:clear-screen`,
  zsh: `RPROMPT=right; pair() LBUFFER+={}; zle -N pair; bindkey '{' pair; unsetopt interactive_comments`,
  fish: `abbr -a printf nothing; bind -M insert '{' 'commandline -i "{}"'; function fish_right_prompt; echo right; end`,
};
const suggest = (command) => `Try this.\n\n\`\`\`sh\n${command}\n\`\`\``;

let stack, models;
beforeAll(async () => {
  models = await mockModels();
  stack = await Stack.start(models.env);
});
afterAll(async () => {
  await stack?.close();
  models?.close();
});

beforeEach(() => models.reset());

async function start(name) {
  const shell = await startShell(stack, stack.owner, name, { host: 'box', workspace: 'ops' });
  const ended = (command) =>
    waitFor(`${command} to end`, async () =>
      (await shell.commands()).findLast((each) => each.command === command && each.endedAt),
    );
  return { ...shell, ended, ref: { session: shell.session } };
}

/** Types a question, and gives the model's side of its answer. */
async function ask(terminal, keys) {
  const held = models.hold();
  await terminal.type(keys);
  return held.asked();
}

const questions = () => models.requests.map(({ messages }) => messages.at(-1).text);

describe.each(SHELLS)('%s, through attach', (name) => {
  let shell, terminal;
  /** The screen from some text to its end, with neither the right-hand prompt nor what hooks print. */
  const tail = (lines) =>
    lines
      .filter((line) => line !== 'from a hook')
      .map((line) => line.replace(/ +right$/, ''))
      .join('\n')
      .trimEnd();
  const endsWith = (text) =>
    terminal.shows(
      Object.assign(() => tail(terminal.history).endsWith(text), { toString: () => `this last:\n${text}\n` }),
    );
  beforeAll(async () => {
    shell = await start(name);
    await shell.exec(HAZARDS[name]);
    terminal = stack.terminal(['attach', shell.session], { cols: 70, rows: 16 });
    await terminal.shows(/^status 0/m);
  });
  afterAll(() => terminal?.close());

  test('a question arrives whole, and its suggestion waits for Enter', async () => {
    terminal.type('sh -c "seq 30; exit 7"\r');
    await endsWith('status 7\n>');
    const model = await ask(terminal, `# ${AWKWARD}\r`);
    expect(questions().at(-1)).toContain(AWKWARD);
    await endsWith(`assistant is thinking… Ctrl-C stops\nstatus 7\n>`);
    expect((await stack.owner.call('session.context', shell.ref)).screen.text).not.toContain('Ctrl-C stops');
    model.text('It **failed**');
    await terminal.shows(/^assistant\nIt failed/m);
    const command = `printf '%s' "{a}" >made`;
    model.text(` \x1b[2Jhere.\n\`\`\`sh\n${command}\n\`\`\``);
    model.end();
    await endsWith(
      `> # ${AWKWARD}\nassistant\nIt failed \\x1b[2Jhere.\n  ${command}\n${INSERTED}\nstatus 7\n> ${command}`,
    );
    expect([shell.file('ran'), shell.file('made')]).toEqual([null, null]);

    terminal.type('\r');
    expect(await shell.ended(command)).toMatchObject({
      actor: { name: 'owner' },
      suggestedBy: { name: 'assistant', kind: 'agent', edited: false },
    });
    expect(shell.file('made')).toBe('{a}');
    expect((await shell.commands()).map((each) => each.command).join()).not.toContain('#');
  });

  test('a recalled line asks, Backspace edits, and Ctrl-C drops', async () => {
    models.answer(suggest('echo one'), suggest('echo dropped'));
    await shell.prompt();
    terminal.type('\x1b[A\x1b[A');
    await terminal.shows(() => tail(terminal.lines).endsWith('"é'));
    terminal.type(' again\r');
    await endsWith('> echo one');
    expect(questions().at(-1)).toContain(`${AWKWARD} again`);
    terminal.type('\x7f\x7fff\r');
    expect((await shell.ended('echo off')).suggestedBy.edited).toBe(true);

    terminal.type('# another\r');
    await endsWith(`${INSERTED}\nstatus 0\n> echo dropped`);
    terminal.type('\x03');
    await endsWith('\n>');
    terminal.type('echo dropped\r');
    expect(await shell.ended('echo dropped')).not.toHaveProperty('suggestedBy');
  });

  test('keys that were on their way while the suggestion came get an empty line', async () => {
    await shell.prompt();
    const wire = await Wire.as(stack, (await stack.owner.call('token.create', {})).token);
    const model = await ask(terminal, '# crossed\r');
    model.text(suggest('touch unseen; echo'));
    await terminal.shows('unseen');
    const typedAt = performance.now() - 100;
    model.end();
    await endsWith('> touch unseen; echo');
    await wire.call('session.write', { ...shell.ref, data: 'echo mine\r' }, { age: performance.now() - typedAt });
    expect(await shell.ended('echo mine')).not.toHaveProperty('suggestedBy');
    await terminal.shows('taken back');
    expect(shell.file('unseen')).toBe(null);
  });

  test('a tall answer flows above typing, and is then offered', async () => {
    await shell.prompt();
    const model = await ask(terminal, '# tall\r');
    const lines = Array.from({ length: 40 }, (_, line) => `line ${line}`);
    const typed = `: ${'k'.repeat(80)}`;
    await terminal.shows('thinking');
    for (const [at, line] of lines.entries()) {
      model.text(`${line}\n`);
      terminal.type(typed.slice(3 * at, 3 * at + 3));
      if (at % 8 === 0) await terminal.shows(line);
    }
    model.text('```sh\necho a\necho "b\x1b"\n```');
    model.end();
    await endsWith(
      `assistant\n${lines.join('\n')}\n  echo a\n  echo "b\\x1b"\n${OFFERED}\nstatus 0\n> ${typed.slice(0, 68)}\n${typed.slice(68)}`,
    );
    terminal.type('\r');
    await shell.ended(typed);
    terminal.type('##\r');
    await terminal.shows(() => /> echo a\n *echo "b\\x1b"$/.test(tail(terminal.lines)));
    terminal.type('\x03');
    await endsWith('\n>');
  });

  test('it outlasts a resize and Ctrl-L, waits for a program, and stops for Ctrl-C or the next question', async () => {
    await shell.prompt();
    const model = await ask(terminal, '# long\r');
    model.text('first\n');
    await terminal.shows(/^first$/m);
    terminal.resize(50, 14);
    await waitFor('the new size', async () => (await stack.owner.call('session.status', shell.ref)).cols === 50);
    model.text('second\n');
    await terminal.shows(/^second$/m);
    terminal.type('\x0c');
    await terminal.shows(({ text }) => !text.includes('second'));
    model.text('third\n');
    await terminal.shows(({ lines }) =>
      /^assistant, continued\nthird\n… Ctrl-C stops\nstatus \d+\n>$/.test(tail(lines)),
    );

    const { offset } = await stack.owner.call('session.view', shell.ref);
    terminal.type('vim -u NONE\r');
    await terminal.shows(/^~$/m);
    model.text('fourth\n');
    const [{ id: conversation }] = await stack.owner.call('conversation.list', shell.ref);
    await waitFor('the relay to have it', async () =>
      JSON.stringify(await stack.owner.call('conversation.get', { conversation })).includes('fourth'),
    );
    terminal.type('i# in vim\r');
    await terminal.shows('# in vim');
    expect(terminal.text).not.toContain('fourth');
    terminal.type('\x1b:q!\r');
    await endsWith('assistant, continued\nfourth\n… Ctrl-C stops\nstatus 0\n>');
    expect(await stack.owner.call('session.wait', { ...shell.ref, text: ['^fourth'], since: offset })).toMatchObject({
      met: true,
    });
    expect((await shell.ended('vim -u NONE')).exitCode).toBe(0);

    const next = await ask(terminal, '# next\r');
    await terminal.shows(/^fourth\nassistant: Stopped for the next question\.$/m);
    next.text('fifth');
    await terminal.shows('fifth');
    terminal.type('\x03');
    await terminal.shows(/^fifth\nassistant: Stopped\.$/m);
    await waitFor('both requests to close', () => model.request.closed && next.request.closed);
  });

  test('a completion menu and a background job lose nothing of it', async () => {
    await shell.prompt();
    terminal.type(`clear; touch pick-a pick-b; sh -c "(until [ -e go ]; do sleep 0.02; done; echo from a job) &"\r`);
    await waitFor('the files', () => shell.file('pick-b') !== null);
    await shell.prompt();
    const model = await ask(terminal, '# menu\r');
    model.text('before\n');
    await terminal.shows(/^before$/m);
    terminal.type('cat pick-\t\t');
    await terminal.shows(/pick-a.* +pick-b/);
    model.text('during\n');
    await terminal.shows(/^before\nduring\n[^]*pick-a.* +pick-b/m);
    shell.create('go');
    await terminal.shows('from a job');
    model.text('after\n');
    model.end();
    await terminal.shows(({ lines }) =>
      /^before\nduring\nafter\nstatus 0\n> cat pick-[^]*from a job/m.test(tail(lines)),
    );
    terminal.type('\x15: tidy\r');
    await shell.ended(': tidy');
  });

  test('other comments ask nothing', async () => {
    await shell.prompt();
    const before = models.requests.length;
    const enter = async (line, prompt) => {
      const { offset } = await stack.owner.call('session.view', shell.ref);
      terminal.type(`${line}\r`);
      await stack.owner.call('session.wait', {
        ...shell.ref,
        since: offset,
        ...(prompt ? { text: [prompt] } : { prompt: true }),
      });
    };
    for (const line of ['#ls', '#!/bin/sh', '#', '# first\r: 1', ': 2\r# last', '\x1b[200~# pasted\r: 3\x1b[201~'])
      await enter(line);
    await enter(name === 'fish' ? 'begin' : 'cat <<END', name === 'fish' ? 'begin' : '>');
    await enter('# inside', 'inside');
    await enter(name === 'fish' ? 'end' : 'END');
    await enter('python3 -q', '>>>');
    await enter('# in python', 'python');
    await enter('exit()');
    await enter('env PS1=nested bash --norc', '^nested');
    await enter('# in a shell', 'a shell');
    await enter('exit');
    await shell.exec('# from exec');
    await stack.owner.call('session.write', { ...shell.ref, data: '# typed out\r: 4\r', delayMs: 1 });
    await shell.ended(': 4');

    models.answer('Only this.');
    await shell.type('# written\n');
    await shell.shows(/Only this\./);
    expect(questions().slice(before)).toEqual([expect.stringContaining('written')]);
  });
});

describe('on record', () => {
  let shell;
  beforeAll(async () => void (shell = await start('bash')));

  test('an answer is recorded once and masked, and is no output', async () => {
    const secret = `ghp_${'Zq7'.repeat(12)}`;
    await shell.type('seq 30\r');
    await shell.prompt();
    const model = await ask(shell, '# what is it\r');
    await shell.shows(/thinking/);
    model.text(`The aardvark key is ${secret.slice(0, 20)}`);
    await shell.shows(/key is ghp_/);
    await shell.type('echo x y');
    await shell.shows(/> echo x y/);
    model.text(`${secret.slice(20)} here.\n${suggest('echo fix')}`);
    model.end();
    await shell.shows(new RegExp(`${secret} here[^]*${OFFERED}`));
    await shell.type('\r');
    await shell.ended('echo x y');
    await shell.type('##\r');
    await shell.shows(/> echo fix$/);
    await shell.type('\r');
    await shell.ended('echo fix');

    const exported = (format) => stack.ok(['export', shell.session, '--format', format]);
    const [text, cast, markdown] = await Promise.all(['text', 'cast', 'markdown'].map(exported));
    expect(text).toContain(
      `assistant\nThe aardvark key is ghp_${'*'.repeat(36)} here.\nTry this.\n\n  echo fix\n${OFFERED}\n`,
    );
    expect([text.split('aardvark').length, text.includes('Ctrl-C stops')]).toEqual([2, false]);
    expect([cast.includes('aardvark'), cast.includes('Zq7')]).toEqual([true, false]);
    expect(markdown).toMatch(/owner ran `echo fix`.*, suggested by assistant: exit 0/);
    expect(await stack.json(['search', 'aardvark'])).toMatchObject([{ sessionId: shell.session, command: null }]);
    const { data } = await stack.owner.call('session.output', shell.ref);
    expect(Buffer.from(data, 'base64').toString()).toMatch(/^(?![^]*aardvark)[^]*echo x y/);

    const suggestedBy = { id: expect.any(String), name: 'assistant', kind: 'agent', edited: false };
    const { commands } = await stack.owner.call('command.history', shell.ref);
    expect(commands.map((each) => each.suggestedBy)).toEqual([undefined, undefined, suggestedBy]);
    const rows = await stack.json(['audit', '-s', shell.session]);
    expect(rows.findLast(({ action }) => action === 'command.start').details.suggestedBy).toEqual(suggestedBy);
    await stack.ok(['audit', 'verify']);
  });

  test("the panel's buttons insert and run only what an answer suggests", async () => {
    models.answer(suggest('echo button'));
    const { id: turn } = await stack.owner.call('turn.ask', { question: 'how?', ...shell.ref });
    await stack.owner.call('turn.wait', { turn });
    const take = (how, command = 'echo button') =>
      stack.owner.call(`suggestion.${how}`, { ...shell.ref, turn, command });
    expect(await outcome(take('run', 'echo other'))).toBe('invalid_input');
    await take('insert');
    await shell.shows(/> echo button$/);
    expect([await outcome(take('insert')), await outcome(take('run'))]).toEqual(['terminal_busy', 'terminal_busy']);
    await shell.type('\x15echo bottom\r');
    expect(await shell.ended('echo bottom')).not.toHaveProperty('suggestedBy');
    const { runId } = await take('run');
    expect(await shell.ended('echo button')).toMatchObject({
      runId,
      actor: { name: 'owner' },
      suggestedBy: { edited: false },
    });
  });

  test("a view's Enter from before it showed, the next question and an agent's line run no suggestion", async () => {
    const { session, ref, ...own } = await start('bash');
    const wire = await Wire.as(stack, (await stack.owner.call('token.create', {})).token);
    const { token } = await stack.owner.call('agent.create', { name: 'typist', workspace: 'ops', policy: 'auto' });
    const view = await wire.attach(session, { take: 'free' });
    const model = await ask({ type: (keys) => wire.type(view, keys) }, '# first\r');
    const typedAt = performance.now() - 100;
    model.text(suggest('touch unseen'));
    model.end();
    await own.shows(/> touch unseen$/);
    expect(await wire.type(view, '\r', typedAt)).toBe('written');
    await own.shows(/taken back[^]*^>$/m);

    models.answer(suggest('touch unseen; :'), suggest('touch unseen;'));
    await wire.type(view, '# second\r');
    await own.shows(/> touch unseen; :$/);
    await wire.type(view, '# third\r');
    await own.shows(/> touch unseen;$/);
    await wire.call('lease.release', ref);
    await (await stack.client(token)).call('session.write', { ...ref, data: 'echo agent\r' });
    await own.ended('echo agent');
    expect(own.file('unseen')).toBe(null);
  });

  test('a shell whose script has no key for suggestions gets them as a paste', async () => {
    const old = await start('bash');
    await old.exec(`eval "$(declare -f __ptyline_prompt | sed 's/ fills//')"; bind -r '\\e[23;8~'`);
    await old.prompt();
    models.answer(suggest('echo pasted'));
    await old.type('# old\r');
    await old.shows(/> echo pasted$/);
    await old.type('\r');
    expect((await old.ended('echo pasted')).suggestedBy).toMatchObject({ edited: false });
  });

  test('in Chromium, a reload mid-answer loses nothing, and the timeline names both', async () => {
    const [browser, { session, ended }] = await Promise.all([launch(), start('bash')]);
    onTestFinished(() => browser.close());
    const tab = await Tab.open(browser);
    await tab.page.request.post(`${stack.url}/api/v1/auth/redeem`, {
      data: { code: codeOf(stack.loginUrl), cookie: true },
      headers: { origin: stack.url },
    });
    await tab.page.goto(`${stack.url}/s/${session}`);
    await tab.hasStatus('Control', 'You have control');
    await tab.shows('status 0');
    const model = await ask({ type: () => tab.run('# why did that fail') });
    model.text('One, ');
    await tab.shows(/^One,/m);
    await tab.page.reload();
    await tab.hasStatus('Control', 'You have control');
    model.text(`two.\n${suggest('echo web')}`);
    model.end();
    await tab.shows(/^assistant\nOne, two\.\nTry this\.\n\n {2}echo web\nEnter runs it/m);
    await tab.shows(/^> echo web$/m);
    await tab.page.keyboard.press('Enter');
    await ended('echo web');
    await tab.page.goto(`${stack.url}/review/${session}`);
    await tab.sees('suggested by assistant');
    expect(tab.problems).toEqual([]);
  });

  test('a slow prompt holds nothing back, and a lost lease makes the suggestion an offer', async () => {
    await shell.exec(`PROMPT_COMMAND+=('[ -e slow ] && ${until('fast').replaceAll("'", '"')}')`);
    await shell.prompt();
    shell.create('slow');
    const model = await ask(shell, '# slow\r');
    model.text(suggest('echo late'));
    await shell.shows(/ {2}echo late\n… Ctrl-C stops/);
    await stack.owner.call('lease.release', shell.ref);
    model.end();
    await shell.shows(/echo late\nEnter ## /);
    shell.create('fast');
    await shell.shows(/\nstatus 0\n>$/);
    await shell.exec('rm slow');
  });

  test('agents and the local socket ask nothing; a guest, the switch and a failure get one line', async () => {
    const { token } = await stack.owner.call('agent.create', { name: 'bot', workspace: 'ops', policy: 'auto' });
    await stack.owner.call('lease.release', shell.ref);
    for (const client of [await stack.client(token), await stack.localClient()]) {
      await client.call('session.write', { ...shell.ref, data: '# from a program\r' });
      await shell.prompt();
      await client.call('lease.release', shell.ref);
    }
    const { link } = await stack.owner.call('invite.create', { ...shell.ref, control: true });
    const pass = await rest(stack.url, 'invite.join', { secret: codeOf(link), name: 'visitor' });
    const guest = await Wire.as(stack, pass.token);
    const view = await guest.attach(shell.session);
    await stack.owner.call('guest.admit', { who: 'visitor' });
    const { epoch } = await stack.owner.call('lease.grant', { ...shell.ref, to: 'visitor (guest)' });
    await guest.type({ ...view, epoch }, '# from a guest\r');
    await shell.shows(/^assistant: Guests cannot ask\./m);
    await stack.owner.call('lease.take', { ...shell.ref, force: true });

    await stack.owner.call('assistant.enable', { workspace: 'ops', enabled: false });
    await shell.type('# while off\r');
    await shell.shows(/^assistant: It is turned off in this workspace\.\n(from a hook\n)?status/m);
    await stack.owner.call('assistant.enable', { workspace: 'ops', enabled: true });
    models.answer({ error: 'bad_key' });
    await shell.type('# with a bad key\r');
    await shell.shows(/^assistant: .*key[^]*>$/m);
    expect(questions()).toEqual([expect.stringContaining('with a bad key')]);
  });

  test('a host that dies leaves a label and asks nothing again, and no host can name an asker or a suggester', async () => {
    await shell.exec('clear');
    const model = await ask(shell, '# host\r');
    model.text('half');
    await shell.shows(/^half$/m);
    await stack.host.kill();

    const { token } = JSON.parse(readFileSync(join(stack.home, 'host/enrolment.json'), 'utf8'));
    const events = readFileSync(join(stack.home, 'host/journal.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const real = events.findLast(({ action, details }) => action === 'command.start' && details.suggestedBy);
    const claim = (seq, details) => ({
      ...real,
      seq,
      session: { ...real.session, cursor: real.session.cursor + seq },
      details: { ...real.details, ...details },
    });
    const [link, audited] = [await Wire.as(stack, token, { path: 'host' }), await auditFromNow(stack.owner)];
    await link.call('question', {
      ...shell.ref,
      actor: { ...real.actor, warrant: 'control.x' },
      question: 'x',
      cut: false,
    });
    const stranger = { ...real.details.suggestedBy, name: 'stranger' };
    await link.call('journal', {
      journal: 'forged',
      events: [claim(1, { suggestedBy: stranger }), claim(2, { command: 'rm' })],
    });
    expect((await audited()).map(({ action, details }) => [action, details.suggestedBy?.edited])).toEqual([
      ['host.report', undefined],
      ['command.start', undefined],
      ['host.report', undefined],
      ['command.start', true],
    ]);

    model.end();
    stack.host = await stack.service(['host']);
    await stack.online();
    await shell.shows(/^half\nassistant: Cut off: the host restarted\..*\n(from a hook\n)?status 0\n>$/m);
    expect(models.requests).toHaveLength(1);
  });

  test('a relay that dies leaves a label, and with no provider a question is a plain comment', async () => {
    const model = await ask(shell, '# relay\r');
    model.text('part');
    await shell.shows(/^part$/m);
    await stack.relay.kill();
    for (const name of Object.keys(models.env)) delete stack.env[name];
    await stack.startRelay();
    await stack.online();
    await shell.shows(/^part\nassistant: Cut off: the link to the relay dropped\./m);
    await shell.exec('clear');
    await shell.type('# plain\r');
    await shell.prompt();
    await shell.exec('echo usable');
    expect(await shell.screen()).toMatch(/^(?![^]*assistant)[^]*^usable$/m);
  });
});
