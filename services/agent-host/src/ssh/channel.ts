import { createServer } from 'node:net';
import { listenOn } from '@ptyline/system';
import type { Prompts } from './prompts.ts';

/** sshd gives a login two minutes, and there may be a jump before it. */
const LIFETIME = 5 * 60_000;
const LONGEST_PROMPT = 16 * 1024;

/** Answers the askpass script of one dial, on a socket of its own in a private directory. It gives the way to close it. */
export async function openChannel(path: string, prompts: Prompts): Promise<() => void> {
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let said = '';
    socket.setEncoding('utf8').on('error', () => undefined);
    socket.on('data', (text: string) => (said = (said + text).slice(0, LONGEST_PROMPT)));
    socket.on('end', () => {
      const [asker = '', hop, ...lines] = said.split('\n');
      const reply = prompts.reply({ asker, hop: hop !== '', text: lines.join('\n') });
      socket.end(typeof reply === 'string' ? reply : `=${reply.answer}`);
    });
  });
  await listenOn(server.unref(), path);
  const timer = setTimeout(() => server.close(), LIFETIME).unref();
  return () => {
    clearTimeout(timer);
    server.close();
  };
}
