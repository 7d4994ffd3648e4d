import { RegExpParser, type AST } from '@eslint-community/regexpp';
import { PtylineError } from '@ptyline/protocol';

/** Nodes in all of a workspace's patterns, and how many of them one character may have to visit. */
const MOST = { nodes: 20_000, visited: 1500 };

/** A pattern as a graph, in which every path is followed at once. So matching never goes back over the text. */
export interface Node {
  id: number;
  /** The characters that it takes. Without it, the node is passed through. */
  takes: ((character: string) => boolean) | undefined;
  /** What it takes is masked, and is not only a sign of a secret. */
  secret: boolean;
  /** It is passed only at such a place. */
  only: 'start' | 'end' | 'edge' | 'inside' | undefined;
  /** None at the end of a pattern. */
  next: Node[];
  previous: Node[];
}

export class Graph {
  readonly nodes: Node[] = [];
  readonly starts: Node[] = [];
  readonly #tests = new Map<string, (character: string) => boolean>();

  /** A leading `(?i)` ignores case. If it has a group named `secret`, only that is masked. */
  addPattern(pattern: string): void {
    const refuse = (why: string): never => {
      throw new PtylineError('invalid_input', `The pattern "${pattern}" cannot be used: ${why}`);
    };
    const source = pattern.replace(/^\(\?i\)/, '');
    // Unicode mode refuses needless escapes such as "\:", which people write.
    const unicode = /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source);
    const flags = (source === pattern ? '' : 'i') + (unicode ? 'u' : '');
    const most = this.nodes.length + MOST.nodes;

    const either = (alternatives: AST.Alternative[], next: Node, secret: boolean): Node => {
      const paths = alternatives.map(({ elements }) =>
        elements.reduceRight((after, each) => build(each, after, secret), next),
      );
      return paths.length === 1 && paths[0] && paths[0] !== next ? paths[0] : this.#add(paths);
    };
    const build = (element: AST.Element, next: Node, secret: boolean): Node => {
      if (this.nodes.length > most) refuse('it repeats too much. Write {20,} in place of a large count.');
      switch (element.type) {
        case 'Group':
          return element.modifiers ? refuse('put (?i) at its start.') : either(element.alternatives, next, secret);
        case 'CapturingGroup':
          return either(element.alternatives, next, secret || element.name === 'secret');
        case 'Backreference':
          return refuse('it refers back to a group, which can take too long to match.');
        case 'Assertion':
          if ('alternatives' in element)
            return refuse('it looks ahead or behind. To mask only a part, write that part as (?<secret>...).');
          return this.#add([next], {
            only: element.kind !== 'word' ? element.kind : element.negate ? 'inside' : 'edge',
          });
        case 'Quantifier': {
          if (!element.greedy)
            refuse('every match is masked, so a lazy repeat has no effect. Write "[^"]*" for ".*?".');
          let first = next;
          if (element.max === Infinity) link((first = this.#add([next])), build(element.element, first, secret));
          else
            for (let n = element.min; n < element.max; n++)
              first = this.#add([build(element.element, first, secret), next]);
          for (let n = 0; n < element.min; n++) first = build(element.element, first, secret);
          return first;
        }
        case 'Character':
          return this.#add([next], { secret, takes: this.#literal(String.fromCodePoint(element.value), flags) });
        default:
          return this.#add([next], { secret, takes: this.#class(element.raw, flags) });
      }
    };

    let parsed: AST.Pattern;
    try {
      parsed = new RegExpParser().parsePattern(source, 0, source.length, { unicode });
    } catch (error) {
      return refuse(`it is not a regular expression (${(error as Error).message.split(': ').at(-1)}).`);
    }
    const end = this.#add([]);
    const start = either(parsed.alternatives, end, !source.includes('(?<secret>'));
    if (reachedFrom([start], ({ takes, next }) => (takes ? [] : next)).has(end)) refuse('it matches an empty text.');
    this.starts.push(this.#add([start]));
  }

  addText(text: string): void {
    const characters = [...text.replace(/[\0-\x08\x0b-\x1f\x7f]/g, '')];
    const before = (next: Node, character: string): Node =>
      this.#add([next], { secret: true, takes: this.#literal(character, '') });
    if (characters.length > 0) this.starts.push(this.#add([characters.reduceRight(before, this.#add([]))]));
  }

  /** Refuses the patterns so far if some output could make them slow. */
  checkCost(): void {
    const counts = new Map<Node['takes'], number>();
    for (const { takes } of this.nodes) counts.set(takes, (counts.get(takes) ?? 0) + 1);
    const visitedBy = (code: number): number =>
      [...counts].reduce((sum, [takes, count]) => sum + (takes?.(String.fromCharCode(code)) === false ? 0 : count), 0);
    const wide = Array.from({ length: 256 }, (_, code) => visitedBy(code)).some((count) => count > MOST.visited);
    if (wide || this.nodes.length > MOST.nodes)
      throw new PtylineError(
        'invalid_input',
        'Together these patterns would slow every session. Use fewer, or write {20,} in place of a large count.',
      );
  }

  #add(next: Node[], { takes, secret = false, only }: Partial<Node> = {}): Node {
    const node: Node = { id: this.nodes.length, takes, secret, only, next: [], previous: [] };
    this.nodes.push(node);
    for (const each of next) link(node, each);
    return node;
  }

  #literal(character: string, flags: string): (character: string) => boolean {
    const forms = flags.includes('i') ? [character, character.toLowerCase(), character.toUpperCase()] : [character];
    return this.#shared(`=${forms.join('')}`, () => (each) => forms.includes(each));
  }

  /** No class takes a line's end, so that only a pattern that says `\n` goes over one. */
  #class(source: string, flags: string): (character: string) => boolean {
    return this.#shared(`${flags}/${source}`, () => {
      const expression = new RegExp(source, flags);
      const ascii = Array.from({ length: 128 }, (_, code) => code !== 10 && expression.test(String.fromCharCode(code)));
      return (each) => ascii[each.charCodeAt(0)] ?? expression.test(each);
    });
  }

  #shared(key: string, make: () => (character: string) => boolean): (character: string) => boolean {
    const test = this.#tests.get(key) ?? make();
    this.#tests.set(key, test);
    return test;
  }
}

function link(from: Node, to: Node): void {
  from.next.push(to);
  to.previous.push(from);
}

function reachedFrom(nodes: Node[], onwards: (node: Node) => Node[]): Set<Node> {
  const reached = new Set(nodes);
  for (const node of reached) for (const each of onwards(node)) reached.add(each);
  return reached;
}
