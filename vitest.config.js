import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';

/** Slowest first, so that the run does not end with one long file on one core. */
const SLOW = [/install\.test/, /permissions\.test/, /tests\/terminal\/flow/, /tests\/web\//, /\/tests\//, /./];

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => SLOW.findIndex((pattern) => pattern.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    include: ['{packages,services,clients}/*/src/**/*.test.ts', 'tests/**/*.test.ts'],
    // Tests start relays, hosts and browsers, and wait on conditions. These bounds only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 100 } },
    maxWorkers: 3,
    // A worker keeps what it has loaded and compiled for its next file, so a file must put back any global that it changes.
    isolate: false,
    execArgv: ['--max-semi-space-size=64'],
    sequence: { sequencer: SlowFirst },
    globalSetup: 'tests/support/global-setup.ts',
  },
});
