import { describe, expect, test } from 'vitest';
import { merging } from './config-file.ts';
import { json } from './json.ts';
import { toml } from './toml.ts';

const setting = (format) => merging(format, (file) => file.set(['a', 'b', 'c'], 'v"\\'));
const V = String.raw`"v\"\\"`;

describe.each([
  [
    'JSON',
    json,
    [
      ['', `{\n  "a": {\n    "b": {\n      "c": ${V}\n    }\n  }\n}\n`],
      ['{"a":{"b":{"d":1,},},}', `{"a":{"b":{"d":1, "c": ${V},},},}`],
      ['{"a":{"b":{\n  "d": 1, // mine\n}}}', `{"a":{"b":{\n  "d": 1, // mine\n  "c": ${V},\n}}}`],
      ['{"n":1.0}', `{"n":1.0, "a": {"b":{"c":${V}}}}`],
      ['{ "a": { "b": { "c": 1 /* old */ } } }', `{ "a": { "b": { "c": ${V} /* old */ } } }`],
      ['{"a":1,"a":{"b":{"d":[1,  2]}}}', `{"a":1,"a":{"b":{"d":[1,  2], "c": ${V}}}}`],
      [
        '\ufeff{\r\n\t"a": {\r\n\t\t"n": [1,2] // mine\r\n\t}\r\n}',
        `\ufeff{\r\n\t"a": {\r\n\t\t"n": [1,2], // mine\r\n\t\t"b": {\r\n\t\t\t"c": ${V}\r\n\t\t}\r\n\t}\r\n}`,
      ],
      ['{\n    "a": {"b": {}}\n}\n', `{\n    "a": {"b": {\n        "c": ${V}\n    }}\n}\n`],
    ],
  ],
  [
    'TOML',
    toml,
    [
      ['', `[a.b]\nc = ${V}\n`],
      ['n = 1 # mine', `n = 1 # mine\n\n[a.b]\nc = ${V}\n`],
      ['\ufeff[a]\r\nn = 1\r\n', `\ufeff[a]\r\nn = 1\r\n\r\n[a.b]\r\nc = ${V}\r\n`],
      ['[a."b"] # mine\n\n[z]\n', `[a."b"] # mine\nc = ${V}\n\n[z]\n`],
      ["[a.b]\nc = 'old' # mine\n", `[a.b]\nc = ${V} # mine\n`],
      ['[a]\nb = { d = "1" }\n', `[a]\nb = { d = "1", c = ${V} }\n`],
      ['a = {}\n', `a = { b.c = ${V} }\n`],
      ['a.n = 1 # mine\n[z]\n', `a.n = 1 # mine\na.b.c = ${V}\n[z]\n`],
      ['n = """\n[a.b]\n"""\n', `n = """\n[a.b]\n"""\n\n[a.b]\nc = ${V}\n`],
    ],
  ],
])('%s', (_name, format, cases) => {
  test.each(cases)('changes only what is set in %j', (before, after) => {
    expect(setting(format)(before)).toBe(after);
    expect(setting(format)(after)).toBe(after);
  });
});

test.each([
  [json, '{\n"a": }', 'line 2'],
  [json, '[]', 'its top level is not an object'],
  [json, '{"a": {"b": "text"}}', 'a.b is not an object'],
  [toml, 'n = 1\nn = 2', 'line 2'],
  [toml, '[[a]]', 'a is not an object'],
])('says what is wrong with broken file %#', (format, text, problem) => {
  expect(() => setting(format)(text)).toThrow(problem);
});
