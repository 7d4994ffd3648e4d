import type { ErrorBody, ErrorCode, PtylineError } from '@ptyline/protocol';

const NEW_TOKEN = 'Ask your user to run "ptyline agent setup" again.';
const TRY_LATER = 'Sessions keep running. Try again shortly, and look at the screen before repeating a change.';

const NEXT: Partial<Record<ErrorCode, string>> = {
  unauthenticated: NEW_TOKEN,
  token_expired: NEW_TOKEN,
  token_revoked: NEW_TOKEN,
  forbidden: 'Only a person can change what you may do: tell your user what you need.',
  denied: 'Do not try it another way. Follow the reason, or ask your user.',
  unknown_method: 'See list_methods.',
  ambiguous: 'Name it by its id from list_sessions or list_places, or a session as host/name.',
  lease_held: 'Wait for control with request_control.',
  taken_over: 'Watch with view_screen, or wait for it with request_control.',
  session_ended: 'Its last screen is in view_screen. Start another with start_session.',
  terminal_busy: 'Look with view_screen, then use type, wait_for or cancel_run, or start another session.',
  no_shell: 'Use type and wait_for here.',
  input_late: 'Look with view_screen, then type it again.',
  needs_relay: 'This machine has no relay, so there are no workspaces, approvals, SSH profiles or file tools.',
  host_offline: TRY_LATER,
  unreachable: TRY_LATER,
  disconnected: TRY_LATER,
  timeout: TRY_LATER,
};

/** What is not found, or is in the way, has its own next step. */
const NEXT_BY_COMMAND: [RegExp, string][] = [
  [/ptyline ls\b/, 'See list_sessions.'],
  [/ptyline ssh list\b/, 'See list_places.'],
  [/--force\b/, 'To replace it, set force.'],
  [/ptyline hosts\b/, 'See call with the method host.list.'],
  [/ptyline workspace list\b/, 'See call with the method workspace.list.'],
  [/ptyline approvals\b/, 'See call with the method approval.list.'],
  [/--replace\b/, 'Use that session, or choose another name.'],
];

/** A sentence that names a command or a flag. */
const FOR_THE_CLI = /(^|[\s:])(ptyline [a-z-]|--[a-z])|"ptyline /;

/** The core's messages end in what to type at a command line. This puts the next step in terms of tools instead. */
export function advise({ code, message, handle }: PtylineError): ErrorBody {
  const [first = '', ...rest] = message.split(/(?<=[.?])\s+(?=[A-Z])/);
  // A denial quotes a person's reason, which is passed on whole.
  const cause =
    code === 'denied' ? message : [first, ...rest.filter((sentence) => !FOR_THE_CLI.test(sentence))].join(' ');
  const next =
    code === 'awaiting_approval'
      ? `Wait with call: approval.wait {"id":"${handle}"}. Then repeat this call.`
      : (NEXT[code] ?? NEXT_BY_COMMAND.find(([command]) => command.test(message))?.[1]);
  return { code, message: next ? `${cause} ${next}` : message, ...(handle && { handle }) };
}
