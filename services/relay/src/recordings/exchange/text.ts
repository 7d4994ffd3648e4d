import { describeGap } from '@ptyline/recording';
import { renderedText } from '@ptyline/recording/making';
import { entriesIn, firstScreen, type Source } from './source.ts';

export async function* textOf(source: Source): AsyncGenerator<string> {
  yield* renderedText(await firstScreen(source), entriesIn(source), (gap) => `[${describeGap(gap)}]`);
}
