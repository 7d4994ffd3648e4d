import type { Command } from 'commander';
import { examples, seconds } from '../arguments.ts';
import { usage, type Invocation } from '../invocation.ts';

const TIMEOUT = { least: 100, usual: 5000, most: 600_000 };

export function addDoctorCommand(program: Command, invocation: Invocation): void {
  examples(
    program.command('doctor').description('check this machine and its relay, and say how to fix what is wrong'),
    'ptyline doctor',
    'ptyline doctor --url https://ptyline.example.com --json',
  )
    .option('--url <URL>', 'check this relay, in place of those that this machine uses')
    .option('--timeout <D>', 'how long to wait for an answer (default: 5s)', seconds)
    .action(async ({ url, timeout = TIMEOUT.usual }: { url?: string; timeout?: number }) => {
      if (timeout < TIMEOUT.least || timeout > TIMEOUT.most) throw usage('The --timeout is from 100ms to 10m.');
      await (await import('../doctor/doctor.ts')).runDoctor(invocation, { url, timeout });
    });
}
