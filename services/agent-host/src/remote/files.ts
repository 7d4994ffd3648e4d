/** What an SSH session has in its directory beside the usual. The dialler and the runner write most of them. */
export const FILES = {
  /** It holds the secret, so it is in the directory that goes at the first mark. */
  errand: 'shell/errand',
  dialler: 'dialler.sh',
  /** The last of what ssh itself wrote. */
  said: 'ssh-said',
  /** A line for the terminal, if ssh is to dial again without our command. */
  again: 'again',
  /** Where the runner takes stdin. */
  intake: 'stdin.sock',
  stdout: 'stdout',
  stderr: 'stderr',
  /** Present once a stream has had more than is kept. */
  overflow: 'overflow',
} as const;

/** Bytes of each stream of a run that are kept. */
export const KEPT_OUTPUT = 64 * 1024 * 1024;
