import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { listenOn } from '@ptyline/system';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { toml } from '../../clients/cli/src/setup/toml.ts';
import { overStdio } from '../support/mcp.ts';
import { Machine, Stack } from '../support/stack.ts';

const PAYLOAD = JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command: 'make' } });

function newMachine(env) {
  const machine = new Machine(env);
  onTestFinished(() => machine.close());
  return machine;
}
const read = (machine, path) => fs.readFileSync(join(machine.directory, path), 'utf8');
const readJson = (machine, path) => JSON.parse(read(machine, path));
function write(machine, path, text) {
  fs.mkdirSync(dirname(join(machine.directory, path)), { recursive: true });
  fs.writeFileSync(join(machine.directory, path), text);
}
/** Starts a configured server as its client would: with its own variables, and no PATH to ptyline. */
const startServer = (machine, { command, args, env }) =>
  overStdio(machine, { command, args, env: { HOME: machine.directory, SHELL: '/bin/bash', ...env } });

describe('with no relay', () => {
  let machine, report, hook;
  beforeAll(async () => {
    machine = new Machine();
    const theirs = { matcher: 'Bash', hooks: [{ type: 'command', command: 'lint' }] };
    write(machine, 'dotfiles/settings.json', JSON.stringify({ model: 'x', hooks: { PreToolUse: [theirs] } }, null, 4));
    fs.chmodSync(join(machine.directory, 'dotfiles/settings.json'), 0o640);
    fs.mkdirSync(join(machine.directory, '.claude'));
    fs.symlinkSync('../dotfiles/settings.json', join(machine.directory, '.claude/settings.json'));
    report = await machine.ok(['agent', 'setup', 'claude']);
    hook = readJson(machine, '.claude/settings.json').hooks.PreToolUse[1].hooks[0].command;
  });
  afterAll(() => machine.close());

  test("merges into Claude Code's files, and says that there are no approvals", async () => {
    expect(report).toMatch(/\.claude\.json[^]*settings\.json[^]*SKILL\.md[^]*no approvals/);
    const settings = readJson(machine, 'dotfiles/settings.json');
    expect(settings).toMatchObject({ model: 'x', env: { PTYLINE_AGENT: 'claude', PTYLINE_HOME: machine.home } });
    expect(settings.hooks.PreToolUse.map(({ hooks }) => hooks[0].command)).toEqual(['lint', hook]);
    expect(fs.statSync(join(machine.directory, 'dotfiles/settings.json')).mode & 0o777).toBe(0o640);
    expect((await machine.json(['agent', 'setup', 'claude'])).changes).toEqual([]);

    const [, command] = /^ {4}(.* agent guide)$/m.exec(read(machine, '.claude/skills/ptyline/SKILL.md'));
    const { stdout } = spawnSync('sh', ['-c', command], { env: { PATH: '/usr/bin:/bin', HOME: machine.directory } });
    expect(stdout.toString()).toContain('no approvals and no HTTP API');
  });

  test('its server acts under its name, and its hook reports to the enclosing session from any shell', async () => {
    const mcp = await startServer(machine, readJson(machine, '.claude.json').mcpServers.ptyline);
    expect(await mcp.use('start_session', { name: 'outer' })).toMatchObject({ cwd: machine.directory });
    write(machine, 'hook', hook);
    write(machine, 'payload', PAYLOAD);
    const command = 'for shell in sh zsh fish; do $shell -c "$(cat hook)" < payload; echo $?; done';
    expect((await mcp.use('exec', { session: 'outer', command })).output.trim()).toBe('0\n0\n0');

    const rows = await (await machine.localClient()).call('audit.list', { session: 'outer' });
    expect(rows[0]).toMatchObject({ action: 'session.start', actor: { name: 'claude', kind: 'agent' } });
    expect(rows.filter(({ action }) => action.includes('step')).map(({ details }) => details)).toMatchObject(
      Array(3).fill({ kind: 'command', phase: 'start', text: 'make' }),
    );
  });

  test('its hook takes any payload and says nothing outside a session, even if ptyline has gone', () => {
    for (const env of [{}, { PTYLINE_SESSION_ID: 's_1' }]) {
      const gone = hook.replace(process.execPath, join(machine.directory, 'gone'));
      const ran = spawnSync('sh', ['-c', gone], { input: 'x'.repeat(1 << 20), env: { ...machine.env, ...env } });
      expect([ran.status, ran.error, ran.stdout.length]).toEqual([0, undefined, 0]);
      expect(ran.stderr.length > 0).toBe('PTYLINE_SESSION_ID' in env);
    }
  });
});

test('a hook never fails, waits for a stuck host or starts one', async () => {
  const machine = newMachine();
  const stuck = createServer((socket) => socket.on('error', () => {}).resume());
  await listenOn(stuck, join(machine.directory, 'stuck.sock'));
  machine.onClose(() => stuck.close());
  const inSession = (socket) => ({
    PTYLINE_SESSION_ID: 's_1',
    PTYLINE_SESSION_SOCKET: join(machine.directory, socket),
  });
  const runs = await Promise.all([
    machine.run(['hook', 'claude'], { input: PAYLOAD, env: inSession('stuck.sock') }),
    machine.run(['hook', 'claude'], { input: PAYLOAD, env: inSession('state/host.sock') }),
    machine.run(['hook', 'other', '--odd'], { input: '{"cut', env: inSession('stuck.sock') }),
  ]);
  expect(runs).toMatchObject(Array(3).fill({ code: 0, stdout: '', stderr: '' }));
  expect(fs.readdirSync(machine.home)).toEqual([]);
});

test("configures Codex in CODEX_HOME, Claude Code in CLAUDE_CONFIG_DIR, and Cursor, keeping the user's own", async () => {
  const machine = newMachine();
  const env = { CODEX_HOME: join(machine.directory, 'cx'), CLAUDE_CONFIG_DIR: join(machine.directory, 'cl') };
  const theirs = '# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.ptyline]\r\ntool_timeout_sec = 90\r\n';
  write(machine, 'cx/config.toml', theirs);
  write(machine, '.cursor/hooks.json', '{"version": 1, "hooks": {"postToolUse": [{"command": "./audit"}]}}');
  await Promise.all(['codex', 'claude', 'cursor'].map((client) => machine.ok(['agent', 'setup', client], { env })));
  await machine.ok(['agent', 'setup', 'cursor', '--name', 'renamed']);

  const variables = { PTYLINE_AGENT: 'codex', PTYLINE_HOME: machine.home };
  expect(read(machine, 'cx/config.toml').startsWith(theirs)).toBe(true);
  expect(toml.parse(read(machine, 'cx/config.toml'))).toEqual({
    model: 'x',
    mcp_servers: {
      ptyline: { tool_timeout_sec: 90, command: process.execPath, args: [machine.bin, 'mcp'], env: variables },
    },
    shell_environment_policy: { set: variables },
  });
  expect(Object.keys(readJson(machine, 'cx/hooks.json').hooks)).toEqual(['PreToolUse', 'PostToolUse']);
  expect(read(machine, '.agents/skills/ptyline/SKILL.md')).toMatch(/^---\nname: ptyline\ndescription: /);
  expect(fs.readdirSync(env.CLAUDE_CONFIG_DIR).sort()).toEqual(['.claude.json', 'settings.json', 'skills']);
  expect(readJson(machine, '.cursor/mcp.json').mcpServers.ptyline.env.PTYLINE_AGENT).toBe('renamed');
  expect(readJson(machine, '.cursor/hooks.json').hooks.postToolUse.map(({ command }) => command)).toEqual([
    './audit',
    expect.stringContaining('hook cursor --agent renamed'),
  ]);
});

test('with a relay, it makes the host, workspace and agent once, and none of them if a file is broken', async () => {
  const stack = await Stack.onPostgres();
  onTestFinished(() => stack.close());
  const dev = await stack.user('dev');
  await stack.owner.call('workspace.create', { name: 'claude' });
  await stack.owner.call('workspace.add', { workspace: 'claude', user: 'dev', role: 'admin' });
  const laptop = newMachine(dev.env);
  const setUp = (...flags) => laptop.json(['agent', 'setup', 'claude', ...flags]);

  write(laptop, '.claude/settings.json', '{"model": }');
  expect((await laptop.error(['agent', 'setup', 'claude'])).message).toMatch(/settings\.json.*line 1/);
  expect(fs.existsSync(join(laptop.directory, '.claude.json'))).toBe(false);
  expect(await dev.client.call('host.list', {})).toEqual([]);

  write(laptop, '.claude/settings.json', '');
  write(laptop, '.claude.json', '{"mcpServers": {"ptyline": {"type": "http", "url": "http://localhost/mcp"}}}');
  expect((await laptop.error(['agent', 'setup', 'claude'])).message).toContain('mcpServers.ptyline has a url');
  write(laptop, '.claude.json', '{}');
  const made = await setUp();
  expect(made).toMatchObject({ agent: 'claude', workspace: 'claude-dev', policy: 'ask' });
  expect((await setUp()).changes).toEqual([]);
  const { token } = readJson(laptop, 'state/agents/claude.json');
  for (const file of made.files) expect(fs.readFileSync(file, 'utf8')).not.toContain(token);

  const mcp = await startServer(laptop, readJson(laptop, '.claude.json').mcpServers.ptyline);
  expect(await mcp.use('start_session', { timeoutMs: 0 })).toMatchObject({ state: 'awaiting_approval' });
  expect(await dev.client.call('approval.list', {})).toMatchObject([{ host: made.host, cwd: laptop.directory }]);

  await dev.client.call('agent.rotate', { agent: 'claude' });
  expect((await mcp.error('list_sessions')).message).toContain('agent setup');
  expect((await setUp('--policy', 'auto')).changes).toHaveLength(2);
  expect(await mcp.use('start_session', { name: 'free' })).toMatchObject({ state: 'running', host: made.host });
});
