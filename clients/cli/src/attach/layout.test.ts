import { headlessScreen } from '@ptyline/terminal/headless';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listWaiting } from './layout.ts';

const waiter = (id, command) => ({
  id,
  approval: { id, kind: 'run', agent: 'claude', command, host: 'box', cwd: '/srv', env: { A: 'b' } },
});

test('a command counts as shown only if all of it fits, however wide its characters and however many wait', () => {
  const text = fc.string({ unit: fc.constantFrom('z', '漢', '😀', '\n', '\t', ' '), maxLength: 200, size: 'max' });
  const room = fc.record({ cols: fc.integer({ min: 20, max: 90 }), rows: fc.integer({ min: 2, max: 40 }) });
  fc.assert(
    fc.property(text, room, fc.nat(40), (command, size, others) => {
      const chosen = waiter('chosen', `${command}END`);
      const waiting = [...Array.from({ length: others }, (_, index) => waiter(`${index}`, 'true')), chosen];
      const { rows, whole } = listWaiting(waiting, chosen, size);
      const screen = headlessScreen(size, 0);
      const painted = rows.slice(0, size.rows).map((row) => ` ${row} `);
      screen.write(Buffer.from(`\x1b[?7l${painted.join('\r\n')}`));
      const wanted = `$${command.replaceAll('\n', '>').replaceAll('\t', '\\x09').replaceAll(' ', '')}ENDonboxin/srvenvA=b`;
      expect(screen.lines.join('').replaceAll(' ', '').includes(wanted)).toBe(whole);
    }),
    { seed: 1, numRuns: 200 },
  );
});
