import { expect, test } from 'vitest';
import { Invocation } from './invocation.ts';
import { programFor } from './program.ts';

test('every command has help with an example of itself', () => {
  const seen = [];
  function check(command, words) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    seen.push(words.join(' '));
    expect(help.split('\nExamples:\n')[1] ?? '', help).toContain(words.join(' '));
    for (const each of command.createHelp().visibleCommands(command))
      if (each.name() !== 'help') check(each, [...words, each.name()]);
  }
  check(programFor(new Invocation('ptyline', [], {})), ['ptyline']);
  expect(seen).toEqual(expect.arrayContaining(['ptyline up', 'ptyline workspace allow-host', 'ptyline lease release']));
});
