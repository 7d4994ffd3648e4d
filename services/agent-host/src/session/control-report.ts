import { isLocal, type Actor, type Command, type SessionReport, type Vouched } from '@ptyline/protocol';
import type { StoredCommand } from '../runs/ledger.ts';
import type { Control } from './control.ts';
import { isAgent, tenures } from './lease-state.ts';

type Part = Pick<SessionReport, 'epoch' | 'controller' | 'requests' | 'takenOver' | 'views' | 'claims'>;

export function plain({ id, name, kind }: Vouched): Actor {
  return { id, name, kind };
}

export function plainCommand({ id: _id, withheld: _withheld, actor, suggestedBy, ...command }: StoredCommand): Command {
  const credit = suggestedBy && { suggestedBy: { ...plain(suggestedBy), edited: suggestedBy.edited } };
  return { ...command, actor: plain(actor), ...credit };
}

/** Who is there and who has control. `sinceCursor` is where the lease last changed hands. */
export function reportControl({ lease, views }: Control, sinceCursor: number): Part {
  const { epoch, holder, requests, takenOver } = lease;
  const claimants = [
    ...[...tenures(holder), ...requests].map(({ actor }) => actor),
    ...takenOver.filter(({ scope }) => scope).map(({ agent }) => agent),
  ];
  return {
    epoch,
    controller: holder && {
      ...plain(holder.actor),
      view: holder.view,
      until: holder.until ? new Date(holder.until).toISOString() : null,
      sinceCursor,
      scope: holder.scope,
      lentBy: isAgent(holder) && holder.returnTo ? plain(holder.returnTo.actor) : null,
    },
    requests: requests.map(({ actor, at }) => ({ ...plain(actor), at: new Date(at).toISOString() })),
    takenOver: takenOver.map(({ agent, by }) => ({ agent: plain(agent), by })),
    views: views.map(({ id, actor, client, readOnly }) => ({ id, actor: plain(actor), client, readOnly })),
    claims: claimants.filter((actor) => !isLocal(actor)).map(({ id, credential }) => ({ id, credential })),
  };
}
