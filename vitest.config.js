import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{packages,services,clients}/*/src/**/*.test.ts', 'tests/**/*.test.ts'],
    // Tests start relays, hosts and browsers, and wait on conditions. These bounds only end a test that hangs.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    maxWorkers: 3,
    globalSetup: 'tests/support/global-setup.ts',
  },
});
