/** The prompt for a first host key, which only `ssh.trust` may answer: never whoever types in a terminal. */
export const FIRST_KEY = 'The authenticity of host';

/** Node only carries the question to the host's socket, and the answer back. */
const CARRY =
  'process.stdin.pipe(require("net").connect(process.env.PTYLINE_SSH_CHANNEL).on("error",()=>{})).pipe(process.stdout)';

/**
 * ssh's SSH_ASKPASS. It says who asks and what, and is told `=ANSWER`, `skip` or `stop`. Anything else is put to the
 * terminal. ssh takes a failure for an empty password and sends it, so `stop` ends ssh. printf and read are built in, so
 * no answer is ever an argument.
 */
const askpass = `#!/bin/sh
if [ "$SSH_ASKPASS_PROMPT" = none ]; then
  [ -z "$PTYLINE_SSH_TTY" ] || printf '%s\\r\\n' "$1" >/dev/tty
  exit
fi
ptyline_reply=$(printf '%s\\n%s\\n%s' "$PPID" "$PTYLINE_SSH_HOP" "$1" | NODE_OPTIONS= "$PTYLINE_SSH_NODE" -e '${CARRY}')
case $ptyline_reply in
  =*) printf '%s\\n' "\${ptyline_reply#=}"; exit ;;
  skip) exit 1 ;;
esac
case $1 in '${FIRST_KEY}'*) exit 1 ;; esac
if [ "$ptyline_reply" = stop ] || [ -z "$PTYLINE_SSH_TTY" ]; then kill "$PPID"; exit 1; fi
modes=$(stty -g </dev/tty)
trap 'stty "$modes" </dev/tty' EXIT
trap 'exit 1' INT TERM
stty -echo icanon icrnl </dev/tty
printf '%s' "$1" >/dev/tty
IFS= read -r ptyline_reply </dev/tty || exit 1
printf '\\r\\n' >/dev/tty
printf '%s\\n' "$ptyline_reply"
`;

/**
 * ssh's SHELL, which runs each jump and ProxyCommand. It marks them, since a jump host's prompt can read exactly like the
 * server's, and keeps their errors, which ssh discards under ControlPersist.
 */
const shell = `#!/bin/sh
[ -z "$PTYLINE_SSH_LOG" ] || exec 2>>"$PTYLINE_SSH_LOG"
[ -n "$PTYLINE_SSH_HOP" ] || PATH=\${0%/*}:$PATH
export PTYLINE_SSH_HOP=1 PATH SHELL="$PTYLINE_SSH_SHELL"
exec "$SHELL" "$@"
`;

/** The ssh that a ProxyCommand finds, so that the same rules hold for a jump that is written as one. */
const ssh = `#!/bin/sh
exec "$PTYLINE_SSH_PROGRAM" -F "$PTYLINE_SSH_RULES" "$@"
`;

export const SCRIPTS = { askpass, shell, ssh };
