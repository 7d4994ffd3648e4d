import { Masks } from '@ptyline/recording/masking';
import { Turn } from '@ptyline/system';
import { plainText } from '@ptyline/terminal/plain-text';

const COMMON = [...'abcdefghijklmnopqrstuvwxyzAS0 -/:.\r\n'];

/**
 * A matcher is built at first use and learns as it reads, which would make a host's first question several times as slow
 * as any other. This has it read each pair of common characters, a little at a time.
 */
export async function prepareContext(patterns: string[]): Promise<void> {
  const [masks, turn] = [new Masks(patterns), new Turn(1)];
  for (const first of COMMON) {
    if (turn.over) await turn.next();
    masks.apply(COMMON.map((second) => first + second).join(''));
  }
  await turn.next();
  await plainText(Buffer.from('\x1b[1m0%\r100%\r\n'), { cols: 80, rows: 24 });
}
