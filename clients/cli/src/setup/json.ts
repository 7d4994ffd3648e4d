// The package's main entry is UMD, which cannot be bundled.
import {
  createScanner,
  parse,
  parseTree,
  printParseErrorCode,
  type Node,
  type ParseError,
} from 'jsonc-parser/lib/esm/main.js';
import { splice, type Format, type Path } from './format.ts';

/** JSON, with comments and trailing commas. The library's own `modify` reformats the lines around a change. */
export const json: Format = {
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowEmptyContent: true, allowTrailingComma: true });
    const [first] = errors;
    if (!first) return value === undefined ? {} : value;
    const line = text.slice(0, first.offset).split('\n').length;
    throw new Error(`it is not valid JSON (${printParseErrorCode(first.error)} on line ${line})`);
  },

  set(text, path, value, newline) {
    let node = parseTree(text);
    if (!node) return json.set(`${text.trimEnd()}${text.trim() && newline}{}${newline}`, path, value, newline);
    const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const written = (what: unknown, indent: string): string =>
      JSON.stringify(what, null, unit).replaceAll('\n', newline + indent);

    for (const [depth, step] of path.entries()) {
      const child = childOf(node, step);
      if (child) {
        node = child;
        continue;
      }
      const key = typeof step === 'string' ? `${JSON.stringify(step)}: ` : '';
      const nested = nest(path.slice(depth + 1), value);
      const last = node.children?.at(-1);
      const close = node.offset + node.length - 1;
      // After the last entry, and after any comment that follows it.
      const end = text.slice(0, close).trimEnd().length;
      if (last && !text.slice(node.offset, close).includes('\n'))
        return splice(text, last.offset + last.length, last.offset + last.length, `, ${key}${JSON.stringify(nested)}`);
      const outer = indentAt(text, node.offset);
      const indent = last ? indentAt(text, last.offset) : outer + unit;
      const entry = newline + indent + key + written(nested, indent);
      if (!last) return splice(text, end, close, entry + newline + outer);
      if (commaFollows(text, last)) return splice(text, end, end, `${entry},`);
      return splice(splice(text, end, end, entry), last.offset + last.length, last.offset + last.length, ',');
    }
    return splice(text, node.offset, node.offset + node.length, written(value, indentAt(text, node.offset)));
  },
};

function commaFollows(text: string, { offset, length }: Node): boolean {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset + length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',';
}

/** Of two properties with one name, the last counts. */
function childOf({ children = [] }: Node, step: string | number): Node | undefined {
  if (typeof step === 'number') return children[step];
  return children.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
}

function nest(path: Path, value: unknown): unknown {
  return path.reduceRight((inner, step) => (typeof step === 'number' ? [inner] : { [step]: inner }), value);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}
