import type { TurnPart } from '@ptyline/protocol';
import type { z } from 'zod';
import type { Mandate } from '../turns/mandate.ts';
import type { Reach } from './reach.ts';

export type Step = Extract<TurnPart, { type: 'step' }>;

/** What a tool works with. All that it reads or does is a call under the mandate. */
export interface Work {
  mandate: Mandate;
  reach: Reach;
  /** Shows how its step now stands. */
  show: (change: Partial<Pick<Step, 'status' | 'session' | 'approval' | 'exitCode'>>) => void;
}

export interface Tool<Schema extends z.ZodType = z.ZodType> {
  description: string;
  inputSchema: Schema;
  subject(input: z.output<Schema>): string;
  /** Gives what the model is told. */
  use(input: z.output<Schema>, work: Work): Promise<string>;
}

export function tool<Schema extends z.ZodType>(definition: Tool<Schema>): Tool {
  return definition;
}
