// Builds dist/client: the package's export, with declarations that need no other package.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import ts from 'typescript';

const here = fileURLToPath(new URL('.', import.meta.url));
const outdir = `${here}../../dist/client`;
const common = { absWorkingDir: here, bundle: true, platform: 'node', format: 'esm', logLevel: 'warning' };

/** The TypeScript type of a JSON Schema, whose references are bare names. */
function typeOf(schema) {
  const { $ref, type, items, properties = {}, required = [], additionalProperties } = schema;
  const union = (members) => `(${members.join(' | ')})`;
  if ($ref) return $ref;
  if (schema.anyOf ?? schema.oneOf) return union((schema.anyOf ?? schema.oneOf).map(typeOf));
  if ('const' in schema) return JSON.stringify(schema.const);
  if (schema.enum) return union(schema.enum.map((value) => JSON.stringify(value)));
  if (Array.isArray(type)) return union(type.map((each) => typeOf({ ...schema, type: each })));
  if (schema.prefixItems) return `[${schema.prefixItems.map(typeOf).join(', ')}]`;
  if (type === 'array') return `${typeOf(items)}[]`;
  if (type !== 'object') return type === 'integer' ? 'number' : (type ?? 'unknown');
  const fields = Object.entries(properties).map(([name, field]) =>
    required.includes(name) ? `${name}: ${typeOf(field)}` : `${name}?: ${typeOf(field)} | undefined`,
  );
  if (fields.length > 0) return `{ ${fields.join('; ')} }`;
  return `Record<string, ${additionalProperties ? typeOf(additionalProperties) : 'never'}>`;
}

function declareProtocol({ ERROR_STATUS, EVENTS, METHODS, NAMED_SCHEMAS, outputSchema, toJsonSchema }) {
  return [
    `export type ErrorCode = ${typeOf({ enum: Object.keys(ERROR_STATUS) })};`,
    ...Object.entries(NAMED_SCHEMAS).map(
      ([name, schema]) => `export type ${name} = ${typeOf(toJsonSchema(schema, 'output', ''))};`,
    ),
    'export interface Events {',
    ...Object.entries(EVENTS).map(([name, schema]) => `  '${name}': ${typeOf(outputSchema(schema, ''))};`),
    '}',
    'export interface Methods {',
    ...Object.entries(METHODS).flatMap(([name, { description, input, output }]) => [
      `  /** ${description} */`,
      `  '${name}': { input: ${typeOf(toJsonSchema(input, 'input'))}; output: ${typeOf(outputSchema(output, ''))} };`,
    ]),
    '}',
    'export type MethodName = keyof Methods;',
    "export type Input<M extends MethodName> = Methods[M]['input'];",
    "export type Output<M extends MethodName> = Methods[M]['output'];",
    '',
  ].join('\n');
}

rmSync(outdir, { recursive: true, force: true });
await build({
  ...common,
  entryPoints: { index: 'src/public.ts' },
  outdir,
  target: 'node20.19',
  // Optional add-ons of ws, which is CommonJS and so needs a `require`.
  external: ['bufferutil', 'utf-8-validate'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});

// Node 20 cannot import TypeScript, so the method table is read from a bundle.
const table = `${outdir}/table.js`;
await build({ ...common, entryPoints: ['@ptyline/protocol'], outfile: table });
writeFileSync(`${outdir}/protocol.d.ts`, declareProtocol(await import(pathToFileURL(table))));
rmSync(table);

const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(`${here}src/public.ts`, 'utf8'), {});
if (diagnostics.length > 0) throw new Error(ts.flattenDiagnosticMessageText(diagnostics[0].messageText, '\n'));
writeFileSync(`${outdir}/index.d.ts`, outputText.replaceAll('@ptyline/protocol', './protocol.js'));
