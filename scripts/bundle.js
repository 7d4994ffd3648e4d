// Bundles one program into dist/: node scripts/bundle.js cli|host|relay
import { cpSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const program = process.argv[2];
const outdir = `${root}dist/${program}`;

const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'esm',
  logLevel: 'warning',
  loader: { '.bash': 'text', '.zsh': 'text', '.fish': 'text', '.md': 'text' },
  // Native and wasm packages stay dependencies. The last two are optional add-ons of ws.
  external: ['node-pty', '@electric-sql/pglite', 'bufferutil', 'utf-8-validate'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
};

const programs = {
  // Split, so that only `attach` loads the emulator.
  cli: () => build({ ...common, entryPoints: ['clients/cli/src/main.ts'], splitting: true }),
  async host() {
    await build({ ...common, entryPoints: ['services/agent-host/src/main.ts'] });
    // CommonJS, since Node's module loader would cost each session more memory.
    await build({
      ...common,
      entryPoints: { holder: 'services/agent-host/src/holder/main.ts' },
      format: 'cjs',
      banner: {},
      outExtension: { '.js': '.cjs' },
    });
  },
  async relay() {
    await build({
      ...common,
      entryPoints: { main: 'services/relay/src/main.ts', pglite: 'services/relay/src/store/pglite-worker.ts' },
    });
    cpSync(`${root}migrations`, `${outdir}/migrations`, { recursive: true, filter: (path) => !path.endsWith('meta') });
  },
};

rmSync(outdir, { recursive: true, force: true });
await programs[program]();
