import { getStaticTOMLValue, ParseError, parseTOML, type AST } from 'toml-eslint-parser';
import { splice, type Format, type Path } from './format.ts';

/** Somewhere that keys can be written: the top of the file, a `[table]` or an inline table. */
interface Table {
  path: Path;
  node: AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;
  pairs: { path: Path; node: AST.TOMLKeyValue }[];
}

/** Sets strings and arrays of strings, under bare keys. */
export const toml: Format = {
  parse(text) {
    try {
      return getStaticTOMLValue(parseTOML(text));
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      throw new Error(`it is not valid TOML (${error.message} on line ${error.lineNumber})`, { cause: error });
    }
  },

  set(text, path, value, newline) {
    const written = Array.isArray(value) ? `[${value.map(quote).join(', ')}]` : quote(value);
    const around = tablesIn(parseTOML(text).body[0], []).filter((table) => startsWith(path, table.path));
    const { path: at, node, pairs } = around.reduce((a, b) => (b.path.length > a.path.length ? b : a));
    const present = pairs.find((pair) => pair.path.length === path.length && startsWith(path, pair.path));
    if (present) return splice(text, ...present.node.value.range, written);

    const rest = path.slice(at.length);
    const line = `${rest.join('.')} = ${written}`;
    const last = pairs.at(-1)?.node;
    if (node.type === 'TOMLInlineTable') {
      const end = last?.range[1] ?? node.range[0] + 1;
      return splice(text, end, end, last ? `, ${line}` : ` ${line} `);
    }
    // A table that dotted keys have begun cannot be given a header.
    if (rest.length === 1 || pairs.some((pair) => pair.path[at.length] === rest[0])) {
      const from = (last ?? node).range[1];
      const end = from + text.slice(from).search(/\r?\n|$/);
      return splice(text, end, end, newline + line);
    }
    const gap = text === '' ? '' : text.endsWith('\n') ? newline : newline + newline;
    return `${text}${gap}[${path.slice(0, -1).join('.')}]${newline}${path.at(-1)} = ${written}${newline}`;
  },
};

function tablesIn(node: Table['node'], path: Path): Table[] {
  const body: AST.TOMLNode[] = node.body;
  const pairs = body
    .filter((child) => child.type === 'TOMLKeyValue')
    .map((pair) => ({ path: [...path, ...getStaticTOMLValue(pair.key)], node: pair }));
  return [
    { path, node, pairs },
    ...pairs.flatMap((pair) =>
      pair.node.value.type === 'TOMLInlineTable' ? tablesIn(pair.node.value, pair.path) : [],
    ),
    ...body.flatMap((child) => (child.type === 'TOMLTable' ? tablesIn(child, child.resolvedKey) : [])),
  ];
}

/** JSON's escapes are all TOML's too. */
const quote = (value: unknown): string => JSON.stringify(value);

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => step === path[index]);
}
