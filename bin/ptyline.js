#!/usr/bin/env node
import { existsSync } from 'node:fs';

const cli = new URL('../dist/cli/main.js', import.meta.url);

if (existsSync(cli)) {
  await import(cli.href);
} else {
  console.error('ptyline is not built. In its checkout, run: npm ci && npm run build');
  process.exitCode = 1;
}
