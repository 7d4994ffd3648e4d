import type { WireChunk } from '@ptyline/protocol';
import type { PageData, Tape } from '@ptyline/recording';

/** Chunks in one read forwards. */
const PAGE = 50;

export function take<Kind extends keyof PageData>(kind: Kind): PageData[Kind][] {
  return [...document.querySelectorAll(`script.${kind}`)].map((script) => {
    script.remove();
    return JSON.parse(script.textContent) as PageData[Kind];
  });
}

export function tapeOf(chunks: WireChunk[]): Tape {
  return (query) => {
    if ('after' in query) {
      const next = chunks.findIndex(({ endCursor }) => endCursor > query.after);
      return Promise.resolve(next < 0 ? [] : chunks.slice(next, next + PAGE));
    }
    const reached = chunks.filter(
      ({ time, cursor }, index) => index === 0 || ('time' in query ? time <= query.time : cursor <= query.cursor),
    );
    return Promise.resolve(reached.slice(reached.findLastIndex(({ keyframe }) => keyframe !== null)));
  };
}
