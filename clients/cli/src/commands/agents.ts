import type { Command } from 'commander';
import type { Invocation } from '../invocation.ts';

export function addAgentCommands(_program: Command, _invocation: Invocation): void {}
