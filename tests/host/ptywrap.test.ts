import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, Machine } from '../support/machine.ts';

const SCRIPT = String.raw`
ptywrap() { "$NODE" "$BIN" "$@"; }
ptywrap list
ptywrap -s job start --cols 30 --rows 4 --term vt100 --bg '#191d27' -- sh -c 'stty -echo; cat > typed; echo $TERM; exit 3'
ptywrap list
ptywrap -s job start -- sh || echo "taken $?"
ptywrap -s other start -- no-such-program || echo "missing $?"
ptywrap -s job write -- --escaped
ptywrap -s job write --type -e '\x21\u2603\d\n'
echo piped | ptywrap --session job write
ptywrap -s job resize 40 20
ptywrap -s job send-key --delay 5 h x BS i Space - Return ^D
until ptywrap -s job status | grep -q '^alive: false'; do ptywrap -s job wait --settle 50 --timeout 30000; done
cat typed
ptywrap -s job view --wait | sed -n '1s/(.*)//p; /vt100/p'
ptywrap -s job output --tail 2 --wait | grep -c vt100
ptywrap -s job status | head -n 6 | cut -d: -f1 | xargs
ptywrap -s job write late || echo "ended $?"
ptywrap list
ptywrap -s job screenshot shot.png --scale 1 --wait
ptywrap -s job stop
ptywrap -s job view --no-wait || echo "stopped $?"
`;

test('a script written for ptywrap runs with no relay and no set-up', async () => {
  const machine = new Machine({ NODE: process.execPath, BIN });
  onTestFinished(() => machine.close());
  const { stdout } = await promisify(execFile)('sh', ['-ec', SCRIPT], { env: machine.env, cwd: machine.directory });
  expect(stdout.trimEnd().split('\n')).toEqual([
    'No active sessions.',
    'job\trunning',
    'taken 1',
    'missing 1',
    '--escaped!☃\\d',
    'piped',
    'hi -',
    '[40x20 cursor= exited with code 3]',
    'vt100',
    '1',
    'alive size cursor title output_bytes exit_status',
    'ended 1',
    'job\texited with code 3',
    'Screenshot saved to shot.png',
    'stopped 1',
  ]);
});
