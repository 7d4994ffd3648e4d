import { shellWords } from '@ptyline/protocol';
import { quote } from '../shell/quote.ts';
import type { Command } from '../ssh/program.ts';
import { greeter } from './bootstrap.ts';
import { FILES } from './files.ts';
import { signal } from './signals.ts';

/**
 * An SSH session's program, as a script for sh. ssh has the terminal itself, and only its own messages pass through
 * here, so that the last of them can be kept. If the server never greeted, the host says whether to dial `again`, as
 * plain ssh would. That dial has an environment of its own, since each may use the stored secret once.
 */
export function dialler(directory: string, nonce: string, first: Command, again: Command, command: string[]): string {
  const words = (...all: string[]): string => all.map((word) => quote('bash', word)).join(' ');
  const file = (name: string): string => words(`${directory}/${name}`);
  const changed = Object.entries(again.env).filter(([name, value]) => first.env[name] !== value);
  const verbatim = command.length > 1 ? [shellWords(command)] : command;
  return `exec 3>&1
dial() {
  { "$@" 2>&1 >&3 3>&-; echo "ended ${nonce} $?"; } | {
    set --
    while IFS= read -r line; do
      case $line in
        *"ended ${nonce} "*) printf '%s\\n' "$@" >${file(FILES.said)}; exit "\${line##* }" ;;
        "Connection to "*" closed."?) ;;
        *) printf '%s\\r\\n' "$line" ;;
      esac
      set -- "$@" "$line"
      [ $# -le 30 ] || shift
    done
    exit 255
  }
}
dial ${words(first.file, ...first.args, greeter(nonce))}
code=$?
[ -e ${file(FILES.errand)} ] || exit $code
printf '${signal(nonce, 'ended')}'
while read -r line && [ -e ${file(FILES.errand)} ]; do :; done
cat ${file(FILES.again)} 2>/dev/null || exit $code
${changed.map(([name, value]) => `export ${name}=${words(value)}`).join('\n')}
dial ${words(again.file, ...again.args, ...verbatim)}`;
}
