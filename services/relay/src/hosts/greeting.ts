import { isAuthError, PROTOCOL_VERSION, readHello, type Request, type Welcome } from '@ptyline/protocol';
import { VERSION } from '@ptyline/system';
import type { Relay } from '../relay.ts';
import { explain } from '../store/failure.ts';
import { lookUpHost, type HostRow } from './directory.ts';
import { hostRemoved } from './removal.ts';

/** Answers the `hello` on either of a host's sockets. A refusal is audited. */
export async function greetHost(
  relay: Relay,
  request: Request,
  address: string,
  admit: (host: HostRow) => void | Promise<void>,
): Promise<Welcome> {
  try {
    const { subject } = await relay.jwts.read(['host'], readHello(request));
    const row = await lookUpHost(relay.db, subject);
    if (!row) throw hostRemoved();
    await admit(row);
    const actor = { id: row.id, name: row.name, kind: 'host' } as const;
    return { protocol: PROTOCOL_VERSION, version: VERSION, actor, relayId: relay.id, records: true };
  } catch (thrown) {
    const error = explain(thrown);
    if (isAuthError(error)) await relay.dispatcher.refused('host.connect', error, { principal: error, address });
    throw error;
  }
}
