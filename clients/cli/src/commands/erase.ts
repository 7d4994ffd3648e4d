import type { Command } from 'commander';
import type { Invocation } from '../invocation.ts';

export function addEraseCommand(_program: Command, _invocation: Invocation): void {
  // UNBUILT
}
