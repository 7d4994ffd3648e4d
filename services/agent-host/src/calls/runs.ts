import type { Sessions } from '../sessions.ts';
import type { Handlers } from './handlers.ts';

export function runCalls(_sessions: Sessions): Handlers<never> {
  return {};
}
