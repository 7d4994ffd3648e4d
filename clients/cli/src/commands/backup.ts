import type { Command } from 'commander';
import type { Invocation } from '../invocation.ts';

export function addBackupCommands(_program: Command, _invocation: Invocation): void {
  // UNBUILT
}
