import type { Source } from './source.ts';

export async function* textOf(_source: Source): AsyncGenerator<string> {
  // UNBUILT
}
