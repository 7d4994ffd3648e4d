import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { mockModels } from '../support/models.ts';
import { SHELLS, startShell, until } from '../support/shells.ts';
import { Stack, waitFor } from '../support/stack.ts';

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
  return { ...shell, ended };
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
    await waitFor('the new size', async () => (await stack.owner.call('session.status', shell)).cols === 50);
    model.text('second\n');
    await terminal.shows(/^second$/m);
    terminal.type('\x0c');
    await terminal.shows(({ text }) => !text.includes('second'));
    model.text('third\n');
    await terminal.shows(({ lines }) =>
      /^assistant, continued\nthird\n… Ctrl-C stops\nstatus \d+\n>$/.test(tail(lines)),
    );

    const { offset } = await stack.owner.call('session.view', shell);
    terminal.type('vim -u NONE\r');
    await terminal.shows(/^~$/m);
    model.text('fourth\n');
    const [{ id: conversation }] = await stack.owner.call('conversation.list', shell);
    await waitFor('the relay to have it', async () =>
      JSON.stringify(await stack.owner.call('conversation.get', { conversation })).includes('fourth'),
    );
    terminal.type('i# in vim\r');
    await terminal.shows('# in vim');
    expect(terminal.text).not.toContain('fourth');
    terminal.type('\x1b:q!\r');
    await endsWith('assistant, continued\nfourth\n… Ctrl-C stops\nstatus 0\n>');
    expect(await stack.owner.call('session.wait', { ...shell, text: ['^fourth'], since: offset })).toMatchObject({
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

  test('other comments ask nothing', async () => {
    await shell.prompt();
    const before = models.requests.length;
    const enter = async (line, prompt) => {
      const { offset } = await stack.owner.call('session.view', shell);
      terminal.type(`${line}\r`);
      await stack.owner.call('session.wait', {
        ...shell,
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
    await stack.owner.call('session.write', { ...shell, data: '# typed out\r: 4\r', delayMs: 1 });
    await shell.ended(': 4');

    models.answer('Only this.');
    await shell.type('# written\n');
    await shell.shows(/Only this\./);
    expect(questions().slice(before)).toEqual([expect.stringContaining('written')]);
  });
});
