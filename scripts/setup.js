// Installs the dependencies if they are missing or older than the lockfile, and builds. It uses none of them itself.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const changed = (path) => statSync(root + path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function npm(...args) {
  // Progress goes to stderr, so that `npm start -- --json` has stdout to itself.
  const { status } = spawnSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changed('node_modules/.package-lock.json') < changed('package-lock.json'))
  npm('ci', '--include=dev', '--ignore-scripts', '--loglevel=error');
npm('run', '--silent', 'build');
