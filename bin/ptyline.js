#!/usr/bin/env node
// Agents run this command hundreds of times, so it is CommonJS, and starts from code that the build has compiled.
/* eslint-disable @typescript-eslint/no-require-imports */
'use strict';
const { existsSync, readFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Script } = require('node:vm');

/** Parts of Node that are slow to load, and that most commands import and never use. */
const ON_FIRST_USE = /^(node:)?(child_process|https|readline|tls|v8|zlib)$/;

const directory = join(__dirname, '../dist/cli');
const filename = join(directory, 'main.cjs');
const compiled = join(directory, `main-${process.version}-${process.platform}-${process.arch}.cache`);

if (!existsSync(filename)) {
  console.error('ptyline is not built. In its checkout, run: npm ci && npm run build');
  process.exit(1);
}

const load = createRequire(filename);
// The CLI's other chunks require this one.
const { exports: shared } = (load.cache[filename] = { loaded: true, exports: {} });
const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;

const main = new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext();
const loadLazily = (id) => (ON_FIRST_USE.test(id) ? new Proxy({}, { get: (_, name) => load(id)[name] }) : load(id));

main(shared, loadLazily, (url) => import(url), filename, directory);
