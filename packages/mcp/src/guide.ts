// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- Whatever imports this file needs the declaration too.
/// <reference path="./markdown.d.ts" />
import HTTP from './guide-http.md';
import GUIDE from './guide.md';
import SKILL from './skill.md';
import { TOOLS } from './tools/index.ts';
import { AGENT_METHODS, signature } from './tools/methods.ts';

/** What an agent needs to know. `url` is the relay's, if there is one. */
export function guide(url: string | null): string {
  return fill(GUIDE, {
    tools: TOOLS.map(({ listing }) => `- \`${listing.name}\`: ${listing.description}`).join('\n'),
    methods: AGENT_METHODS.map(([name, method]) => `- \`${signature(name, method)}\``).join('\n'),
    http: url ? fill(HTTP, { url }).trimEnd() : 'There is no relay here, so there are no approvals and no HTTP API.',
  });
}

/** The skill to install in a client. `command` is the shell words that run ptyline as that client's agent. */
export function skill(command: string, url: string | null): string {
  return fill(SKILL, { command, address: url ? `\nIt is also at ${url}/api/agent/skill.md.\n` : '' });
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (blank, name: string) => values[name] ?? blank);
}
