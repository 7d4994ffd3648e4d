/** The output of builds, tests and deployments as a terminal gets it: the same on every run. */

const NOUNS =
  `account alert archive asset audit batch billing bucket buffer cache cart catalog channel client cluster codec
  config cursor device digest draft driver engine event export feed filter gateway graph handler image import index invoice
  job journal layout ledger limit loader lock market member metric module notice order parser payment policy pool profile
  queue quota record region report request route schema search session shard socket store stream task tenant token
  upload user vault widget worker`.split(/\s+/);
const VERBS = 'accepts builds closes creates drops finds keeps loads merges opens parses refuses retries sorts'.split(
  ' ',
);
const paint = (code: string, text: string): string => `\x1b[${code}m${text}\x1b[0m`;

/** Endless bursts of lines, each as one tool would print them. */
export function* buildLog(seed = 1): Generator<string, never> {
  let state = seed;
  const below = (bound: number): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
  const pick = (words: string[]): string => words[below(words.length)] ?? '';
  const noun = (): string => pick(NOUNS);
  const hex = (length: number): string => Array.from({ length }, () => below(16).toString(16)).join('');
  const version = (): string => `${below(4)}.${below(30)}.${below(12)}`;
  const tools: ((folder: string, step: number) => string)[] = [
    () => `${paint('1;32', '   Compiling')} ${noun()}-${noun()} v${version()}`,
    (folder, step) =>
      `[${String(step).padStart(3)}%] ${paint('32', `Building CXX object ${folder}/CMakeFiles/${noun()}.dir/${noun()}_${noun()}.cpp.o`)}`,
    (folder) => {
      const file = `${folder}/${noun()}_${noun()}`;
      return `gcc -O2 -g -Wall -Wextra -fPIC -Iinclude -I${folder} -DNDEBUG -MMD -c ${file}.c -o build/${file}.o`;
    },
    (folder) =>
      below(20) > 0
        ? `  ${paint('32', '✓')} ${folder} > ${pick(VERBS)} the ${noun()} of a ${noun()} ${paint('2', `${below(900)}ms`)}`
        : `${paint('1', `${folder}/${noun()}.c:${below(2000)}:${below(80)}:`)} ${paint('1;35', 'warning:')} unused variable '${noun()}'`,
    (folder) => `ok  \texample.com/${folder}/${noun()}\t${below(9)}.${below(1000)}s`,
    () => `npm http fetch GET 200 https://registry.example.com/${noun()}/-/${noun()}-${version()}.tgz ${below(700)}ms`,
    (_, step) =>
      step % 10 > 0
        ? `#${step} sha256:${hex(64)} ${below(90)}.${below(10)}MB done`
        : `${[0, 25, 50, 75, 100].map((done) => `\r\x1b[KPulling ${noun()} [${'='.repeat(done / 5).padEnd(20)}] ${done}%`).join('')}`,
    (_, step) =>
      `2025-03-14T09:${10 + (step % 50)}:${10 + below(50)}.${100 + below(900)}Z ${paint('36', 'INFO')} request=${hex(16)} 10.${below(4)}.${below(256)}.${below(256)} GET /api/${noun()}/${below(99_999)} 200`,
  ];
  for (;;) {
    const [tool, folder] = [tools[below(tools.length)], `src/${noun()}/${noun()}`];
    yield Array.from({ length: 5 + below(95) }, (_, step) => `${tool?.(folder, step)}\r\n`).join('');
  }
}
