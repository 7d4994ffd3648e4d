import type { Turn, TurnPart } from '@ptyline/protocol';

export type Step = TurnPart & { type: 'step' };

export const ENDINGS = {
  stopped: { label: 'Stopped', tone: '', text: '' },
  interrupted: { label: 'Interrupted', tone: 'warn', text: 'The relay stopped before this answer ended.' },
  failed: { label: 'Failed', tone: 'bad', text: '' },
} as const;

const STEPS = {
  running: ['running', ''],
  awaiting_approval: ['waits for approval', 'asking'],
  awaiting_control: ['waits for control', 'asking'],
  done: ['done', ''],
  refused: ['refused', 'warn'],
  failed: ['failed', 'bad'],
  stopped: ['stopped', ''],
} as const;

export function describeProgress({ status, exitCode }: Step): { text: string; tone: string } {
  if (exitCode !== null) return { text: `exit ${exitCode}`, tone: exitCode === 0 ? '' : 'bad' };
  const [text, tone] = STEPS[status];
  return { text, tone };
}

export function describeTool(tool: string): string {
  return tool.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
}

export function isWaiting(part: TurnPart): boolean {
  return part.type === 'step' && part.status.startsWith('awaiting_');
}

/** Null if the provider has told of none. */
export function describeTokens(turns: Pick<Turn, 'tokens'>[]): string | null {
  const told = (['input', 'output'] as const).flatMap((way) => {
    const counts = turns.flatMap(({ tokens }) => tokens[way] ?? []);
    const sum = counts.reduce((a, b) => a + b, 0);
    return counts.length > 0 ? `${sum.toLocaleString()} ${way === 'input' ? 'in' : 'out'}` : [];
  });
  return told.length > 0 ? `Tokens: ${told.join(', ')}` : null;
}
