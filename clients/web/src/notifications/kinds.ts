import type { NotificationKind } from '@ptyline/protocol';

export const KINDS: Record<NotificationKind, string> = {
  approval: 'An agent waits for approval',
  control: 'Someone asks for control',
  admission: 'A guest waits to be admitted',
  command: 'A long command ends',
  host: 'A host goes offline',
  message: 'A message from ptyline notify',
};

/** Milliseconds to choose from for what counts as a long command. */
export const THRESHOLDS = [10_000, 30_000, 60_000, 300_000, 900_000, 3_600_000];
