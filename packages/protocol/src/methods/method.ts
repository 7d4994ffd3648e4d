import type { z } from 'zod';

/**
 * Who may call a method. A `workspace:`, `session:`, `recording:` or `host:` permission is checked against the input
 * field of that name, or the session of its `run`. A `manager` is the session's owner, while still an operator, or an
 * admin of its workspace. A `place` is a host or an SSH profile, within the input's `workspace` if it has one.
 */
export type Permission =
  | 'anyone'
  | 'user'
  | 'relay:admin'
  | 'workspace:observer'
  | 'workspace:operator'
  | 'workspace:admin'
  | 'session:observer'
  | 'session:operator'
  | 'session:manager'
  | 'recording:observer'
  | 'recording:manager'
  | 'recording:admin'
  | 'host:owner'
  | 'place:operator'
  | 'local';

export interface Method {
  description: string;
  input: z.ZodObject;
  output: z.ZodType;
  permission: Permission;
  /** Agents may call it too, as far as their policy and their user's rights go. */
  agents?: true;
  /** So may whoever came by a link: on its session alone, and as an operator only once admitted. */
  guests?: true;
  /** `both`: a host's local socket serves it too. */
  servedBy: 'relay' | 'both' | 'local';
  changes: boolean;
  /**
   * The input and output fields that go into its audit row. `journal` means that the host records the effect, since it
   * can also happen with no relay. Refusals are recorded for every method.
   */
  audit?: readonly string[] | 'journal';
  /** The output holds a credential, so it is never stored. */
  secret?: true;
  /** Under `/api/v1`. Absent where the method belongs to one socket. */
  rest?: readonly [verb: 'GET' | 'POST' | 'PUT' | 'DELETE', path: string];
}

export type MethodTable = Record<string, Method>;
