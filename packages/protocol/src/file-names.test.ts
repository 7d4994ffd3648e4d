import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pathFromBytes, pathToBytes, showPath } from './file-names.ts';

test('any bytes come back the same through JSON and a URL', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.string({ unit: 'binary', maxLength: 2 }).map((text) => Buffer.from(text)),
    fc.constantFrom('\ufeff', '\ufffd', '\u{10feff}').map((text) => Buffer.from(text)),
  );
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const bytes = Buffer.concat(pieces);
      const sent = decodeURIComponent(encodeURIComponent(JSON.stringify(pathFromBytes(bytes))));
      expect(Buffer.from(pathToBytes(JSON.parse(sent)))).toEqual(bytes);
    }),
  );
  expect(pathFromBytes(Buffer.from('cafe\u0301 café'))).toBe('cafe\u0301 café');
});

test('a printed name cannot act on a terminal, or pass for another', () => {
  expect(showPath("it's a \\n $(x)")).toBe("it's a \\n $(x)");
  expect(showPath("a\n'\\\x1b[2J")).toBe("$'a\\n\\'\\\\\\x1b[2J'");
  expect(showPath(pathFromBytes(Buffer.from('caf\xe9', 'latin1')))).toBe("$'caf\\xe9'");
  expect(showPath('\u202egpj')).toBe("$'\\xe2\\x80\\xaegpj'");
  expect(showPath('end ')).toBe("$'end '");
  expect(showPath("$'a'")).toBe("$'$\\'a\\''");
});
