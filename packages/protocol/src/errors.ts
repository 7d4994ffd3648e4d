/** Every error code, with the HTTP status that carries it. */
export const ERROR_STATUS = {
  invalid_input: 400,
  bad_frame: 400,
  unsupported_version: 400,
  unauthenticated: 401,
  token_expired: 401,
  token_revoked: 401,
  totp_required: 401,
  forbidden: 403,
  denied: 403,
  not_found: 404,
  unknown_method: 404,
  ambiguous: 409,
  conflict: 409,
  lease_held: 409,
  session_ended: 409,
  input_late: 409,
  taken_over: 409,
  awaiting_approval: 409,
  terminal_busy: 409,
  no_shell: 409,
  no_assistant: 409,
  host_key_unknown: 409,
  host_key_changed: 409,
  too_large: 413,
  cannot_execute: 422,
  rate_limited: 429,
  busy: 429,
  internal: 500,
  needs_relay: 501,
  provider_failed: 502,
  ssh_failed: 502,
  host_offline: 503,
  unreachable: 503,
  disconnected: 503,
  timeout: 504,
  disk_full: 507,
  quota_full: 507,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  /** With `awaiting_approval` and `denied`: the approval's id. With `host_key_unknown`: `PROFILE FINGERPRINT`. */
  handle?: string | undefined;
}

/** An expected failure. Its message names the cause and says what to do next. */
export class PtylineError extends Error {
  readonly code: ErrorCode;
  readonly handle: string | undefined;

  constructor(code: ErrorCode, message: string, handle?: string) {
    super(message);
    this.name = 'PtylineError';
    this.code = code;
    this.handle = handle;
  }

  /** The error that another process sent, which may have any shape. */
  static from(body: ErrorBody | undefined): PtylineError {
    const [code, message, handle] = [body?.code, body?.message, body?.handle].map((field) =>
      typeof field === 'string' ? field : undefined,
    );
    return new PtylineError((code ?? 'internal') as ErrorCode, message ?? 'The other side gave no reason.', handle);
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, ...(this.handle && { handle: this.handle }) };
  }
}

/** ENOSPC, EDQUOT and Postgres's disk_full. */
const DISK_FULL = new Set(['ENOSPC', 'EDQUOT', '53100']);

export function toPtylineError(error: unknown): PtylineError {
  if (error instanceof PtylineError) return error;
  // The CLI loads each service as its own bundle, with its own copy of this class.
  if (error instanceof Error && error.name === 'PtylineError') return PtylineError.from(error as PtylineError);
  // The innermost cause is the real one; wrappers such as a query error may quote stored values.
  let cause = error;
  while (cause instanceof Error && cause.cause instanceof Error) cause = cause.cause;
  const message = cause instanceof Error ? cause.message : String(cause);
  const full = cause instanceof Error && 'code' in cause && DISK_FULL.has(String(cause.code));
  return full
    ? new PtylineError('disk_full', `The disk is full (${message}). Free some space and try again.`)
    : new PtylineError('internal', message);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is PtylineError {
  return error instanceof PtylineError && codes.includes(error.code);
}

/** The credential is no good, so trying again cannot help. */
export function isAuthError(error: unknown): error is PtylineError {
  return error instanceof PtylineError && ERROR_STATUS[error.code] === 401;
}
