import { validate } from '@ptyline/protocol';
import type { Environment } from '@ptyline/system';
import { z } from 'zod';

const MiB = 1024 * 1024;

export interface Settings {
  scrollback: number;
  tailBytes: number;
  spoolBytes: number;
  strict: boolean;
  logLevel: string;
  sshConfig: string | null;
  /** In seconds. */
  sshIdle: number;
}

const schema = z
  .object({
    PTYLINE_SCROLLBACK: z.coerce.number().int().min(0).max(100_000).default(5000),
    PTYLINE_TAIL_MB: z.coerce.number().min(2).default(16),
    PTYLINE_SPOOL_MB: z.coerce.number().default(256),
    PTYLINE_SPOOL_STRICT: z.stringbool().default(false),
    PTYLINE_SSH_CONFIG: z
      .string()
      .regex(/^~?\/.*$/, 'must be a path that starts with / or ~/')
      .optional(),
    PTYLINE_SSH_IDLE: z.coerce.number().int().min(1).max(86_400).default(300),
    PTYLINE_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  })
  .refine((env) => env.PTYLINE_SPOOL_MB >= 2 * env.PTYLINE_TAIL_MB + 2, {
    path: ['PTYLINE_SPOOL_MB'],
    message: 'must be at least twice PTYLINE_TAIL_MB, plus 2',
  });

export function readSettings(environment: Environment): Settings {
  const env = validate(schema, Object.fromEntries(Object.entries(environment).filter(([, value]) => value)));
  return {
    scrollback: env.PTYLINE_SCROLLBACK,
    tailBytes: env.PTYLINE_TAIL_MB * MiB,
    spoolBytes: env.PTYLINE_SPOOL_MB * MiB,
    strict: env.PTYLINE_SPOOL_STRICT,
    logLevel: env.PTYLINE_LOG_LEVEL,
    sshConfig: env.PTYLINE_SSH_CONFIG ?? null,
    sshIdle: env.PTYLINE_SSH_IDLE,
  };
}
