// UNBUILT
import type { Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';

export function exchangeHandlers(_relay: Relay): Pick<Handlers, 'recording.export' | 'recording.import'> {
  const unbuilt = (): never => {
    throw new Error('Not built yet.');
  };
  return { 'recording.export': unbuilt, 'recording.import': unbuilt };
}
