// Bundles one program into dist/: node scripts/bundle.js cli|host|player|relay
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { build as rolldown } from 'rolldown';

const root = fileURLToPath(new URL('..', import.meta.url));
const program = process.argv[2];
const outdir = `${root}dist/${program}`;

const installed = (name) => `${root}node_modules/${name}`;
/** What packages/picture reads as it runs, in the CLI and in the relay. */
const PICTURE_FILES = {
  [installed('@resvg/resvg-wasm/index_bg.wasm')]: 'resvg.wasm',
  [`${root}packages/picture/NOTICE`]: 'NOTICE',
  ...Object.fromEntries(
    ['', '-Bold', '-Oblique', '-BoldOblique'].map((face) => [
      installed(`dejavu-fonts-ttf/ttf/DejaVuSansMono${face}.ttf`),
      `DejaVuSansMono${face}.ttf`,
    ]),
  ),
  [installed('dejavu-fonts-ttf/LICENSE')]: 'DejaVu-LICENSE',
  [installed('@fontsource/unifontex/files/unifontex-latin-400-normal.woff2')]: 'UnifontEX.woff2',
  [installed('@fontsource/unifontex/LICENSE')]: 'UnifontEX-LICENSE',
};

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

/** The CLI as bin/ptyline.js loads it: CommonJS, which esbuild cannot split, with V8's compiled code beside it. */
async function bundleCli({ target, loader, external }) {
  await rolldown({
    cwd: root,
    input: 'clients/cli/src/main.ts',
    platform: 'node',
    external,
    moduleTypes: loader,
    // Otherwise ws searches the disk for its optional add-ons.
    transform: {
      target,
      define: { 'process.env.WS_NO_BUFFER_UTIL': 'true', 'process.env.WS_NO_UTF_8_VALIDATE': 'true' },
    },
    output: {
      dir: outdir,
      format: 'cjs',
      strict: true,
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      comments: { legal: true, annotation: false, jsdoc: false },
    },
  });

  // Code that V8 takes from a cache cannot use import(), so it is handed a function that can.
  const body = readFileSync(`${outdir}/main.cjs`, 'utf8').replaceAll('await import(', 'await importModule(');
  const source = `(function (exports, require, importModule, __filename, __dirname) {${body}\n})`;
  writeFileSync(`${outdir}/main.cjs`, source);

  // Every function is compiled now. The flag goes back first, since a cache is good only under the flags that it records.
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  writeFileSync(
    `${outdir}/main-${process.version}-${process.platform}-${process.arch}.cache`,
    script.createCachedData(),
  );
}

const programs = {
  async cli() {
    await bundleCli(common);
    for (const [from, name] of Object.entries(PICTURE_FILES)) cpSync(from, `${outdir}/picture/${name}`);
  },
  async host() {
    await build({
      ...common,
      entryPoints: {
        main: 'services/agent-host/src/main.ts',
        upload: 'services/agent-host/src/recording/worker.ts',
        transfer: 'services/agent-host/src/transfer/worker.ts',
      },
    });
    // CommonJS, since Node's module loader would cost each session more memory.
    await build({
      ...common,
      entryPoints: {
        holder: 'services/agent-host/src/holder/main.ts',
        runner: 'services/agent-host/src/remote/runner.ts',
      },
      format: 'cjs',
      banner: {},
      outExtension: { '.js': '.cjs' },
    });
  },
  /** The script and style that the relay puts into an exported page. */
  async player() {
    const licence = readFileSync(installed('@xterm/xterm/LICENSE'), 'utf8');
    await build({
      absWorkingDir: root,
      outdir,
      entryPoints: { player: 'clients/player/src/main.ts' },
      bundle: true,
      minify: true,
      logLevel: 'warning',
      loader: { '.html': 'text' },
      banner: { js: `/* This page includes xterm.js.\n${licence}*/` },
    });
  },
  async relay() {
    await build({
      ...common,
      entryPoints: { main: 'services/relay/src/main.ts', pglite: 'services/relay/src/store/pglite-worker.ts' },
      splitting: true,
    });
    cpSync(`${root}migrations`, `${outdir}/migrations`, { recursive: true, filter: (path) => !path.endsWith('meta') });
  },
};

rmSync(outdir, { recursive: true, force: true });
await programs[program]();
