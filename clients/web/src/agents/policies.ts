import type { Policy } from '@ptyline/protocol';

/** From the tightest to the loosest. */
export const POLICIES: { policy: Policy; label: string }[] = [
  { policy: 'observe', label: 'Observe: only watches' },
  { policy: 'ask', label: 'Ask: each command is approved' },
  { policy: 'auto', label: 'Auto: acts without asking' },
];
