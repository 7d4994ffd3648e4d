// Stands in for systemctl, loginctl and launchctl. It runs what a unit or agent says, and keeps its state in $MANAGER.
/* eslint-disable @typescript-eslint/no-require-imports */
const { execFileSync, spawn } = require('node:child_process');
const { appendFileSync, existsSync, openSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const [tool, ...words] = process.argv.slice(2);
const { MANAGER, HOME } = process.env;
const at = (name) => join(MANAGER, name);
const fail = (message) => (console.error(message), process.exit(1));
const ps = (...args) => execFileSync('ps', args, { encoding: 'utf8' }).trim();
appendFileSync(at('calls'), `${tool} ${words.join(' ')}\n`);

function mainPid() {
  try {
    const pid = readFileSync(at('pid'), 'utf8');
    return ps('-o', 'stat=', '-p', pid).startsWith('Z') ? 0 : Number(pid);
  } catch {
    return 0;
  }
}

function family(pid, table = ps('-A', '-o', 'pid=,ppid=').split('\n')) {
  const rows = table.map((row) => row.trim().split(/\s+/).map(Number));
  return [pid, ...rows.filter(([, parent]) => parent === pid).flatMap(([child]) => family(child, table))];
}

function stop() {
  const pid = mainPid();
  if (pid) for (const each of existsSync(at('main-only')) ? [pid] : family(pid)) process.kill(each, 'SIGTERM');
  while (mainPid()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
  for (const name of ['pid', 'main-only']) rmSync(at(name), { force: true });
}

function start([program, ...args], env, mainOnly) {
  const journal = openSync(at('journal'), 'a');
  const options = { cwd: HOME, env: { HOME, ...env }, detached: true, stdio: ['ignore', journal, journal] };
  const child = spawn(program, args, options);
  writeFileSync(at('pid'), String(child.pid));
  if (mainOnly) writeFileSync(at('main-only'), '');
  child.unref();
}

function startUnit(name) {
  const unit = readFileSync(join(HOME, '.config/systemd/user', name), 'utf8');
  const values = (key) =>
    [...unit.matchAll(new RegExp(`^${key}=(.*)`, 'gm'))].flatMap(([, line]) =>
      line
        .replace(/%(.)/g, (_, letter) => (letter === '%' ? '%' : 'SPECIFIER'))
        .match(/"(\\.|[^"\\])*"|\S+/g)
        .map((word) => word.replace(/^"|"$/g, '').replace(/\\(.)/g, '$1')),
    );
  const command = values('ExecStart').map((word) => word.replace(/\$\$|\$\{\w+\}/g, (use) => (use === '$$' ? '$' : '')));
  const env = Object.fromEntries(values('Environment').map((pair) => pair.split(/=(.*)/s, 2)));
  start(command, env, values('KillMode')[0] === 'process');
}

function startAgent(file) {
  const read = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
  const agent = JSON.parse(execFileSync('python3', ['-c', read, file], { encoding: 'utf8' }));
  start(agent.ProgramArguments, agent.EnvironmentVariables, agent.AbandonProcessGroup);
}

const [verb, first, second] = words.filter((word) => !word.startsWith('--'));
if (existsSync(at('absent'))) fail('Failed to connect to bus: No such file or directory');
const actions = {
  'systemctl restart': () => (stop(), startUnit(first)),
  'systemctl stop': stop,
  'systemctl disable': stop,
  'systemctl is-active': () => mainPid() || fail('inactive'),
  'loginctl show-user': () => console.log(`Linger=${existsSync(at('lingering')) ? 'yes' : 'no'}`),
  'loginctl enable-linger': () =>
    existsSync(at('strict')) ? fail('Could not enable linger: Access denied') : writeFileSync(at('lingering'), ''),
  'launchctl print': () =>
    /^gui\/\d+$/.test(first) || (existsSync(at('pid')) ? console.log('\tstate = running') : fail('No such service')),
  'launchctl bootstrap': () => (existsSync(at('pid')) ? fail('Bootstrap failed: 5') : startAgent(second)),
  'launchctl bootout': stop,
};
actions[`${tool} ${verb}`]?.();
