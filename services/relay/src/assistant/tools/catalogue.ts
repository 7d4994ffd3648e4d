import { terminalTools } from './terminal.ts';
import type { Tool } from './tool.ts';
import { listSessions, workspaceTools } from './workspace.ts';

/** What a tool's name, description and schema take, on average and a little more. */
const TOKENS_EACH = 110;

export function toolsFor({ sessionId }: { sessionId: string | null }): Record<string, Tool> {
  return { ...terminalTools, ...(sessionId === null && { list_sessions: listSessions }), ...workspaceTools };
}

/** The tokens that offering them takes. */
export function costOf(tools: object): number {
  return TOKENS_EACH * Object.keys(tools).length;
}
