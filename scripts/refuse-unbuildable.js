// npm passes --global on to the install that prepares a git dependency, which then installs none of the build's tools.
import { existsSync } from 'node:fs';

if (process.env.npm_config_global === 'true' && !existsSync(new URL('../node_modules/turbo', import.meta.url))) {
  console.error('npm cannot build ptyline during a global install. Pack it first, and install that file:');
  console.error('  npm pack git+URL    # or, in a checkout: npm ci && npm pack');
  console.error('  npm install -g ./ptyline-*.tgz');
  process.exit(1);
}
