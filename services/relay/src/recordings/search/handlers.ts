// UNBUILT
import type { Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';

export function searchHandlers(_relay: Relay): Pick<Handlers, 'recording.search'> {
  const unbuilt = (): never => {
    throw new Error('Not built yet.');
  };
  return { 'recording.search': unbuilt };
}
