import { expect, test } from 'vitest';
import { carried } from './record.ts';

test("a service keeps its provider's key only while the provider and its URL stay", () => {
  const keyless = { PTYLINE_AI_PROVIDER: 'openai', PTYLINE_AI_URL: 'https://one.example', PTYLINE_AI_MODEL: 'm' };
  const before = { ...keyless, PTYLINE_AI_KEY: 'made-up' };
  const moved = { PTYLINE_AI_URL: 'https://two.example' };
  expect(carried('up', before, keyless)).toEqual(before);
  expect(carried('up', before, moved)).toEqual({ ...keyless, ...moved });
  expect(carried('up', before, { PTYLINE_AI_PROVIDER: 'ollama' })).toEqual({ PTYLINE_AI_PROVIDER: 'ollama' });
  expect(carried('up', before, { PTYLINE_AI_PROVIDER: '' })).toEqual({});
  expect(carried('host', before)).toEqual({});
});
