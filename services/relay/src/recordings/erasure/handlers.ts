// UNBUILT
import type { Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';

export function erasureHandlers(_relay: Relay): Pick<Handlers, 'recording.eraseText' | 'recording.eraseStretch'> {
  const unbuilt = (): never => {
    throw new Error('Not built yet.');
  };
  return { 'recording.eraseText': unbuilt, 'recording.eraseStretch': unbuilt };
}
