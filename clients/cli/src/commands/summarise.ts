import { LIMITS, type Draft } from '@ptyline/protocol';
import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import { connectRelay, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { showProgress } from '../progress.ts';
import { workspaceOf } from './notes.ts';

export function addSummariseCommand(program: Command, invocation: Invocation): void {
  examples(
    program
      .command('summarise')
      .alias('summarize')
      .argument('[SESSION]')
      .description("have the assistant's model draft what happened in a recording; Markdown, when piped"),
    'ptyline summarise incident',
    'ptyline summarise incident > incident.md',
  )
    .option('--model <NAME>', "one of the provider's other models")
    .option('--notes', "also add it to the workspace's notes")
    .option('--sent', 'also print exactly what was sent, on stderr')
    .action((argument: string | undefined, options: { model?: string; notes?: boolean; sent?: boolean }) => {
      const input = { recording: invocation.session(argument), model: options.model };
      return using(connectRelay(invocation), async (client) => {
        const draft = await showProgress(invocation, (show) => {
          show('Reading the recording…');
          return client.call('recording.summarise', input, {
            timeout: LIMITS.longestWait,
            progress({ draft: { model, sent } = {}, message }) {
              const body = options.sent && sent?.at(-1)?.body;
              if (body) show('');
              if (body) invocation.note(body);
              if (message ?? model) show(message ?? `${model} is writing…`);
            },
          });
        });
        invocation.result(draft, ...(process.stdout.isTTY ? linesOf(draft) : draft.markdown.trimEnd().split('\n')));
        if (!options.notes) return;
        const workspace = await workspaceOf(client, input.recording);
        await client.call('notes.append', { workspace, text: draft.markdown });
        invocation.note(`Added to the notes of ${workspace}.`);
      });
    });
}

function linesOf({ model, statements, caveats }: Draft): string[] {
  const lines = statements.flatMap(({ text, commands }) => [
    `- ${text}${commands.length === 0 ? ' (no command)' : ''}`,
    ...commands.map(({ at, command, exitCode }) => {
      const time = new Date(at).toTimeString().slice(0, 8);
      return `    ${time}  $ ${command}${exitCode ? `  (exit ${exitCode})` : ''}`;
    }),
  ]);
  return [
    `Drafted by the model ${model}. It may be wrong.`,
    '',
    ...lines,
    ...(caveats.length > 0 ? ['', ...caveats] : []),
  ];
}
