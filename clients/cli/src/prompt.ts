import { createInterface } from 'node:readline';
import { Writable } from 'node:stream';
import { usage } from './invocation.ts';

/** Reads answers from stdin, a line each, from a person or from a pipe. */
export async function withPrompts<T>(
  use: (ask: (question: string, secret?: boolean) => Promise<string>) => Promise<T>,
): Promise<T> {
  const terminal = process.stdin.isTTY ?? false;
  let hidden = false;
  const output = new Writable({
    write: (chunk: Buffer, _encoding, done) => (hidden || process.stderr.write(chunk), done()),
  });
  const reader = createInterface({ input: process.stdin, output, terminal, historySize: 0 }).on('SIGINT', () =>
    process.exit(130),
  );
  const lines = reader[Symbol.asyncIterator]();
  try {
    return await use(async (question, secret = false) => {
      reader.setPrompt(`${question}: `);
      if (terminal) reader.prompt();
      hidden = secret;
      const line = await lines.next();
      hidden = false;
      if (terminal && secret) process.stderr.write('\n');
      if (line.done) throw usage(`${question} was not given. Type it, or pipe it in as a line.`);
      return line.value;
    });
  } finally {
    reader.close();
  }
}
