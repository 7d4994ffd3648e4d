import { describeWish } from '@ptyline/client';
import { describeRefused, PtylineError, shellWords, type Approval, type Session } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { callRelay, connectRelay, using } from '../connect.ts';
import { exactly, linesOfContent } from '../exactly.ts';
import type { Invocation } from '../invocation.ts';

export function addApprovalCommands(program: Command, invocation: Invocation): void {
  const call = callRelay(invocation);

  const approvals = examples(
    program.command('approvals').description('list what agents are waiting to have approved'),
    'ptyline approvals',
    'ptyline approvals wait ID',
    'ptyline approvals remembered',
    'ptyline approvals forget ID',
  ).action(() =>
    using(connectRelay(invocation), async (client) => {
      const pending = await client.call('approval.list', {});
      invocation.result(
        pending,
        ...pending.flatMap((approval, index) => [...(index > 0 ? [''] : []), ...card(approval)]),
      );
      if (invocation.options.json) return;
      const asking = (await client.call('session.list', {})).flatMap(requestsForControl);
      const hint =
        pending.length > 0
          ? 'Answer with: ptyline approve ID [--remember], or: ptyline deny ID [--reason TEXT]'
          : 'No approvals are waiting.';
      invocation.note(hint, ...asking);
    }),
  );

  approvals
    .command('wait')
    .argument('<ID>')
    .description('wait for the answer to an approval')
    .option('--timeout <D>', 'how long to wait (default: 30s)', seconds)
    .action((id: string, { timeout = 30_000 }: { timeout?: number }) =>
      using(connectRelay(invocation), async (client) => {
        const approval = await client.insist('approval.wait', { id, timeoutMs: timeout });
        const { status, decidedBy } = approval;
        if (status === 'pending')
          throw new PtylineError(
            'timeout',
            `Nobody has answered yet. Go on waiting with: ptyline approvals wait ${id}`,
            id,
          );
        if (status !== 'approved') throw new PtylineError('denied', describeRefused(approval), id);
        invocation.result(approval, `Approved by ${decidedBy}. ${outcome(approval)}`);
      }),
    );
  approvals
    .command('remembered')
    .description('list the commands that agents may run without asking')
    .action(async () =>
      invocation.table(
        await call('approval.rules', {}),
        {
          ID: ({ id }) => id,
          AGENT: ({ agent }) => agent,
          'APPROVED BY': ({ approvedBy }) => approvedBy,
          WHERE: ({ host, cwd }) => `${host}:${cwd}`,
          COMMAND: ({ kind, envNames, command }) =>
            [...(kind === 'run' ? [] : [`(${kind})`]), ...envNames.map((name) => `${name}=…`), command].join(' '),
        },
        'Nothing is remembered. Remember a command with: ptyline approve ID --remember',
      ),
    );
  approvals
    .command('forget')
    .argument('<ID>')
    .description('withdraw a remembered approval')
    .action(async (id: string) => {
      const rule = await call('approval.forget', { id });
      invocation.result(rule, `${rule.agent} must ask again for: ${printable(rule.command)}`);
    });

  examples(
    program.command('approve').argument('<ID>').description("approve one act of an agent's, which then begins"),
    'ptyline approve ID',
    'ptyline approve ID --remember',
  )
    .option('--remember', 'also approve this very command, in this directory of this host, from now on')
    .action(async (id: string, { remember }: { remember?: boolean }) => {
      const approval = await call('approval.approve', { id, remember });
      invocation.result(
        approval,
        `Approved${remember ? ' and remembered' : ''}: ${printable(approval.command)}`,
        outcome(approval),
      );
    });

  examples(
    program.command('deny').argument('<ID>').description("deny an act of an agent's"),
    "ptyline deny ID --reason 'Use the staging database.'",
  )
    .option('--reason <TEXT>', 'what to tell the agent')
    .action(async (id: string, { reason }: { reason?: string }) => {
      const approval = await call('approval.deny', { id, reason });
      invocation.result(approval, `Denied: ${printable(approval.command)}`);
    });
}

/** Every line of the command has its own margin, so that none can pass for a field or for another request. */
function card(approval: Approval): string[] {
  const { id, agent, owner, kind, files, session, host, cwd, server, workspace, env, command, expiresAt } = approval;
  const wish = {
    run: `${describeWish(approval)}${session === null ? '' : ` in ${session}`}`,
    start: `start ${session ?? 'a session'}`,
    replace: `start ${session}, ending the session of that name`,
    restart: `restart ${session}`,
  }[kind];
  const minutes = Math.max(1, Math.round((Date.parse(expiresAt) - Date.now()) / 60_000));
  const variables = Object.entries(env).map(([name, value]) => `${shellWords([name])}=${shellWords([value])}`);
  const [lines, content] = [command.split('\n'), linesOfContent(approval.content)];
  const { show, note } = exactly([cwd, ...variables, ...lines, ...content]);
  const block = (label: string, texts: string[]): string[] =>
    texts.map((text, index) => `  ${(index === 0 ? label : '').padEnd(7)}  │ ${show(text)}`);
  return [
    `${id}  ${agent} (${owner}'s agent) wants to ${wish}, in ${workspace}; expires in ${minutes} min`,
    `  host       ${host}`,
    server ? `  server     ${show(server)}` : `  directory  ${show(cwd)}`,
    ...variables.map((variable) => `  variable   ${show(variable)}`),
    ...block(files ? 'act' : 'command', lines),
    ...block('content', content),
    ...note.map((line) => `  ${line}`),
  ];
}

function outcome({ agent, files, runId, session, sessionId }: Approval): string {
  if (files) return `It is done when ${agent} repeats its call.`;
  if (runId) return `Follow it with: ptyline run-wait ${runId}`;
  return sessionId ? `Its session is ${session}.` : 'It starts when its host is back.';
}

function requestsForControl({ name: session, requests }: Session): string[] {
  return requests
    .filter(({ kind }) => kind === 'agent')
    .map(
      ({ name }) =>
        `${name} asks to type in ${session}. Answer with: ptyline lease grant ${name} -s ${session} --for 15m, or: lease deny`,
    );
}
