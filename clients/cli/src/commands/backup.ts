import type { Command } from 'commander';
import { examples } from '../arguments.ts';
import type { Invocation } from '../invocation.ts';

export function addBackupCommands(program: Command, invocation: Invocation): void {
  examples(
    program.command('backup').description("save the relay's whole database, running or not; for relay admins"),
    'ptyline backup /srv/backups/ptyline-$(date +%F).gz',
  )
    .argument('<FILE>', 'a new file, or an earlier backup to replace')
    .action(async (file: string) => (await import('../backup/backup.ts')).backUp(invocation, file));

  examples(
    program.command('restore').description('fill an empty database from a backup, while no relay is running'),
    'PTYLINE_KEYRING=/srv/keyring.json ptyline restore monday.gz',
    'DATABASE_URL=postgres://ptyline@db/ptyline ptyline restore monday.gz',
  )
    .argument('<FILE>', 'a backup')
    .action(async (file: string) => (await import('../backup/restore.ts')).restore(invocation, file));
}
