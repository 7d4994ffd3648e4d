import { expect, test } from 'vitest';
import { readPublicUrl, withoutBase } from './base-path.ts';

test.each([
  ['https://Example.com:443/', 'https://example.com'],
  [' https://example.com/tools/term/ ', 'https://example.com/tools/term'],
  ['https://example.com/api/term?from=wiki#top', 'https://example.com/api/term'],
])('the public URL %j is %s', (text, url) => {
  expect(readPublicUrl(text)).toBe(url);
});

test.each([
  ['/my tools', 'letters, digits'],
  ['/a;b', 'letters, digits'],
  ['/a//b', 'single slashes'],
  ['/api/', 'own routes'],
  ['/api/v1/sessions', 'own routes'],
  ['/assets', 'own routes'],
])('the base path %s is refused', (path, why) => {
  expect(() => readPublicUrl(`https://example.com${path}`)).toThrow(why);
});

test.each([
  ['/term/api/v1/sessions?a=/term', '/api/v1/sessions?a=/term'],
  ['/api/v1/sessions', '/api/v1/sessions'],
  ['//api/v1/sessions', '/api/v1/sessions'],
  ['/term', '/'],
  ['/term?q=1', '/?q=1'],
  ['/terminal', '/terminal'],
])('under /term, %s is routed as %s', (target, routed) => {
  expect(withoutBase('/term', target)).toBe(routed);
});
