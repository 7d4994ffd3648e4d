import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { skill } from '@ptyline/mcp';
import { shellWords } from '@ptyline/protocol';
import type { Environment } from '@ptyline/system';
import { merging, type FileEdit, type Settings } from './config-file.ts';
import type { Path } from './format.ts';
import { json } from './json.ts';
import { toml } from './toml.ts';

/** How a client is to run ptyline. */
export interface Wiring {
  agent: string;
  /** Node and the script, as absolute paths. */
  program: [string, string];
  home: string;
  url: string | null;
}

interface AgentClient {
  title: string;
  files(wiring: Wiring, env: Environment): FileEdit[];
  /** What the person still has to do in the client. */
  next: string;
}

/** Seconds. The hook gives up by itself well before. */
const HOOK_TIMEOUT = 5;
const OUR_HOOK = /PTYLINE_SESSION_ID.* hook (claude|codex|cursor) /;

export const CLIENTS = {
  claude: {
    title: 'Claude Code',
    next: 'Restart Claude Code.',
    files(wiring, { CLAUDE_CONFIG_DIR: moved }) {
      const directory = resolve(moved || join(homedir(), '.claude'));
      return [
        {
          path: join(moved ? directory : homedir(), '.claude.json'),
          holds: 'MCP server',
          edit: merging(json, (file) => setJsonServer(file, wiring)),
        },
        {
          path: join(directory, 'settings.json'),
          holds: 'environment and hooks',
          edit: merging(json, (file) => {
            setEnvironment(file, ['env'], wiring);
            for (const event of ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'])
              setGroupedHook(file, event, 'Bash|Edit|MultiEdit|Write|NotebookEdit', hookCommand('claude', wiring));
          }),
        },
        skillIn(directory, wiring),
      ];
    },
  },

  codex: {
    title: 'Codex',
    next: 'Restart Codex, and trust the new hooks there with /hooks.',
    files(wiring, { CODEX_HOME: moved }) {
      const directory = resolve(moved || join(homedir(), '.codex'));
      return [
        {
          path: join(directory, 'config.toml'),
          holds: 'MCP server and environment',
          edit: merging(toml, (file) => {
            setServer(file, ['mcp_servers', 'ptyline'], wiring);
            setEnvironment(file, ['shell_environment_policy', 'set'], wiring);
          }),
        },
        {
          path: join(directory, 'hooks.json'),
          holds: 'hooks',
          edit: merging(json, (file) => {
            for (const event of ['PreToolUse', 'PostToolUse'])
              setGroupedHook(file, event, 'Bash|apply_patch', hookCommand('codex', wiring));
          }),
        },
        skillIn(join(homedir(), '.agents'), wiring),
      ];
    },
  },

  cursor: {
    title: 'Cursor',
    next: "Restart Cursor. It has no setting for its shell's environment, so the skill tells it to pass --agent.",
    files(wiring) {
      const directory = join(homedir(), '.cursor');
      return [
        {
          path: join(directory, 'mcp.json'),
          holds: 'MCP server',
          edit: merging(json, (file) => setJsonServer(file, wiring)),
        },
        {
          path: join(directory, 'hooks.json'),
          holds: 'hooks',
          edit: merging(json, (file) => {
            file.set(['version'], file.get(['version']) ?? 1);
            // Cursor's hooks before a tool have to allow or deny it, and ours has no opinion.
            for (const event of ['postToolUse', 'postToolUseFailure']) {
              const command = hookCommand('cursor', wiring);
              const added = { command, matcher: 'Shell|Write|Delete', timeout: HOOK_TIMEOUT };
              const handlers = itemsOf(file, ['hooks', event]);
              setHook(file, handlers, command, ['hooks', event, handlers.length], added);
            }
          }),
        },
        skillIn(directory, wiring),
      ];
    },
  },
} satisfies Record<string, AgentClient>;

export type ClientName = keyof typeof CLIENTS;

const isDefault = (home: string): boolean => home === join(homedir(), '.ptyline');

/** Field by field, so that the user's own options for this server stay. */
function setServer(file: Settings, at: Path, wiring: Wiring): void {
  if (file.get([...at, 'url']) !== undefined)
    throw new Error(`${at.join('.')} has a url, and a client takes no command beside one. Remove or rename that entry`);
  const [node, script] = wiring.program;
  file.set([...at, 'command'], node);
  file.set([...at, 'args'], [script, 'mcp']);
  setEnvironment(file, [...at, 'env'], wiring);
}

function setJsonServer(file: Settings, wiring: Wiring): void {
  file.set(['mcpServers', 'ptyline', 'type'], 'stdio');
  setServer(file, ['mcpServers', 'ptyline'], wiring);
}

function setEnvironment(file: Settings, at: Path, { agent, home }: Wiring): void {
  file.set([...at, 'PTYLINE_AGENT'], agent);
  if (!isDefault(home) || file.get([...at, 'PTYLINE_HOME']) !== undefined) file.set([...at, 'PTYLINE_HOME'], home);
}

/** Outside a session, or if ptyline has gone, `cat` takes the payload and succeeds. Valid in sh, zsh and fish. */
function hookCommand(client: string, { program, agent }: Wiring): string {
  const hook = shellWords([...program, 'hook', client, '--agent', agent]);
  return `[ -n "$PTYLINE_SESSION_ID" ] && ${hook} || cat >/dev/null`;
}

function setGroupedHook(file: Settings, event: string, matcher: string, command: string): void {
  const groups = itemsOf(file, ['hooks', event]);
  const handlers = groups.flatMap((group) => itemsOf(file, [...group, 'hooks']));
  const added = { matcher, hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT }] };
  setHook(file, handlers, command, ['hooks', event, groups.length], added);
}

/** Updates our command among `handlers`, or else adds a new entry. */
function setHook(file: Settings, handlers: Path[], command: string, end: Path, added: object): void {
  const ours = handlers.find((handler) => OUR_HOOK.test(String(file.get([...handler, 'command']))));
  if (ours) file.set([...ours, 'command'], command);
  else file.set(end, added);
}

function itemsOf(file: Settings, list: Path): Path[] {
  const items: Path[] = [];
  while (file.get([...list, items.length]) !== undefined) items.push([...list, items.length]);
  return items;
}

function skillIn(directory: string, { program, agent, home, url }: Wiring): FileEdit {
  const words = [...(isDefault(home) ? [] : ['env', `PTYLINE_HOME=${home}`]), ...program, '--agent', agent];
  return {
    path: join(directory, 'skills/ptyline/SKILL.md'),
    holds: 'skill',
    edit: () => skill(shellWords(words), url),
  };
}
