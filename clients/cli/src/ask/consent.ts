import { createInterface, type Interface } from 'node:readline/promises';
import { setImmediate as afterInput, setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@ptyline/client';
import { toPtylineError, type Turn } from '@ptyline/protocol';
import { printable } from '@ptyline/terminal';
import type { Invocation } from '../invocation.ts';

/** The assistant gives control back when its turn ends, so this is only the most. */
const LOAN = 15 * 60_000;
/** Milliseconds before a question for which the keyboard is read, and what it gives is dropped. */
const DEAF = 200;

interface Request {
  question: string;
  /** The commands that answer it. */
  commands: string;
  answer(yes: boolean): Promise<unknown>;
}

/** Puts what a turn waits for to the person: as a question at a terminal, and otherwise as the commands that answer it. */
export class Consents {
  readonly #invocation: Invocation;
  readonly #client: Client;
  /** Aborting takes the question away, as when it has been answered elsewhere. */
  #open: { key: string; over: AbortController } | null = null;

  constructor(invocation: Invocation, client: Client) {
    this.#invocation = invocation;
    this.#client = client;
  }

  /** A question is taken away at once, and a new one comes after whatever is printed in this tick. */
  follow({ parts }: Turn): void {
    const index = parts.findIndex((part) => part.type === 'step' && part.status.startsWith('awaiting_'));
    const step = parts[index]?.type === 'step' ? parts[index] : null;
    const key = `${index} ${step?.status}`;
    if (key === this.#open?.key) return;
    this.#open?.over.abort();
    this.#open = { key, over: new AbortController() };
    if (step) void this.#put(step.status === 'awaiting_approval' ? step.approval : null, this.#open.over.signal);
  }

  end(): void {
    this.#open?.over.abort();
  }

  async #put(approval: string | null, over: AbortSignal): Promise<void> {
    const invocation = this.#invocation;
    const interactive = process.stdin.isTTY && process.stderr.isTTY && !invocation.options.json;
    const request = await (approval ? this.#toRun(approval) : this.#toType()).catch(() => undefined);
    if (over.aborted) return;
    if (!request) return invocation.note('  It waits for a person. See: ptyline approvals');
    // A request stays open when the terminal is busy, so it can be answered again.
    while (interactive && !over.aborted) {
      try {
        return void (await request.answer(await confirm(`  ${printable(request.question)} [y/N] `, over)));
      } catch (error) {
        if (!over.aborted) invocation.note(`  ${toPtylineError(error).message}`);
      }
    }
    if (!over.aborted) invocation.note(`  ${request.question} Answer with: ${request.commands}`);
  }

  async #toRun(id: string): Promise<Request> {
    const { session, host, cwd } = await this.#client.insist('approval.wait', { id, timeoutMs: 0 });
    return {
      question: `Run it in ${session}, at ${host}:${cwd}?`,
      commands: `ptyline approve ${id}, or: ptyline deny ${id}`,
      answer: (yes) => this.#client.call(yes ? 'approval.approve' : 'approval.deny', { id }),
    };
  }

  async #toType(): Promise<Request | undefined> {
    const client = this.#client;
    const agent = (await client.insist('agent.list', {})).find(({ assistant, mine }) => assistant && mine);
    const asked = (await client.insist('session.list', {})).filter(({ requests }) =>
      requests.some(({ id }) => id === agent?.id),
    );
    const [session] = asked;
    if (!agent || !session || asked.length > 1) return undefined;
    const which = { session: session.id, to: agent.id };
    return {
      question: `Give it control of ${session.name}? It can then type anything there.`,
      commands: `ptyline lease grant ${agent.name} -s ${session.name} --for 15m, or: lease deny`,
      answer: (yes) => (yes ? client.call('lease.grant', { ...which, forMs: LOAN }) : client.call('lease.deny', which)),
    };
  }
}

function keyboard(output?: NodeJS.WriteStream): Interface {
  const reader = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
  return reader.on('SIGINT', () => process.emit('SIGINT'));
}

/** Ctrl-D is a no. What was typed before the question showed is no answer, since the person had not seen the step. */
async function confirm(question: string, signal: AbortSignal): Promise<boolean> {
  const early = keyboard();
  await sleep(DEAF, null, { signal })
    .then(() => afterInput())
    .finally(() => early.close());
  const reader = keyboard(process.stderr);
  const closed = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
  const answer = await Promise.race([closed, reader.question(question, { signal })]).finally(() => reader.close());
  return /^y(es)?$/i.test(answer.trim());
}
