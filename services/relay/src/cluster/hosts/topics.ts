import type { ErrorBody, Frame, Progress, SessionReport } from '@ptyline/protocol';
import type { LinkedHost } from '../../hosts/link.ts';
import type { Placed } from '../../sessions/registry.ts';
import { topic } from '../topic.ts';

/** One connection of one host. */
export interface LinkId {
  hostId: string;
  fence: number;
}

export function idOf({ host, fence }: { host: LinkedHost; fence: number }): LinkId {
  return { hostId: host.id, fence };
}

/** From the node that has a host, to the others. */
export const ARRIVED = topic<{ host: LinkedHost; fence: number; sessions: Placed[] }>('host.arrived');
export const LEFT = topic<LinkId & { moving: boolean }>('host.left');
export const CHANGED = topic<LinkId & { session: Placed }>('host.sessionChanged');
export const REMOVED = topic<LinkId & { session: string; why: string }>('host.sessionRemoved');
export const FROM_HOST = topic<LinkId & { channel: number; frame: Frame }>('host.from');
export const ENDED = topic<LinkId & { channel: number; error: ErrorBody }>('host.channelEnded');

export interface PassedCall extends LinkId {
  method: string;
  input: unknown;
  timeout: number;
  /** When it was first made, on the clock of the node that has the host. */
  at: number;
}

/** To the node that has a host. Channels are numbered by the node that opens them. */
export const CALL = topic<PassedCall, unknown, Progress>('host.call');
export const TO_HOST = topic<LinkId & { channel: number; frame: Frame }>('host.to');
/** It is answered once what the host has said so far is stored, and `report` too. */
export const STORE = topic<LinkId & { report?: SessionReport }>('host.store');
/** The sender has no more use for any of its channels. */
export const ABANDONED = topic<LinkId>('host.abandoned');
/** It is answered after an `ARRIVED` for each host. */
export const INTRODUCE = topic<null>('host.introduce');
