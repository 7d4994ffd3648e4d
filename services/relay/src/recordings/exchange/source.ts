import type { Entry } from '@ptyline/recording';
import { entriesOf, keyframeOf } from '@ptyline/recording/making';
import type { Size } from '@ptyline/terminal';
import type { Principal } from '../../access/principal.ts';
import type { Relay } from '../../relay.ts';
import type { Recorded } from '../directory.ts';
import type { Reading } from '../reading.ts';

/** What an export is made from: a recording as one caller may read it, up to where it ended when they asked. */
export interface Source {
  relay: Relay;
  principal: Principal;
  session: Recorded;
  reading: Reading;
}

export function entriesIn({ session, reading }: Source): AsyncGenerator<Entry[]> {
  return reading.entries(0, session.recording.endCursor);
}

/** The size at the caller's start. Above a floor, `data` paints what was on show there. */
export async function firstScreen({ session, reading }: Source): Promise<Size & { data: Uint8Array }> {
  const [chunk] = await reading.upTo({ cursor: 0 });
  if (chunk && chunk.cursor > session.recording.cursor) return keyframeOf(chunk);
  const [entry] = chunk ? entriesOf(chunk) : [];
  const { cols, rows } = entry && 'cols' in entry ? entry : (chunk ?? { cols: 80, rows: 24 });
  return { cols, rows, data: new Uint8Array() };
}
