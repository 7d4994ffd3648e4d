// UNBUILT
import type { Handlers } from '../../context.ts';
import type { Relay } from '../../relay.ts';

export function keepingHandlers(
  _relay: Relay,
): Pick<
  Handlers,
  'recording.pause' | 'recording.resume' | 'recording.settings' | 'recording.configure' | 'recording.delete'
> {
  const unbuilt = (): never => {
    throw new Error('Not built yet.');
  };
  return {
    'recording.pause': unbuilt,
    'recording.resume': unbuilt,
    'recording.settings': unbuilt,
    'recording.configure': unbuilt,
    'recording.delete': unbuilt,
  };
}
