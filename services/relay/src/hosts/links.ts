import { PtylineError } from '@ptyline/protocol';
import type { Named } from '../audit/log.ts';
import { offline, type HostLink } from './link.ts';

/** Milliseconds for which a host that is moving to another node still counts as online. */
const MOVE_PATIENCE = 5000;

export function connectedAgain(): PtylineError {
  return new PtylineError('conflict', 'This host has connected again.');
}

/** The hosts that are online, on any node. */
export class Links {
  readonly #gone: (link: HostLink) => void;
  readonly #links = new Map<string, HostLink>();
  /** The highest that each host has had. It outlasts the link, so that news of an earlier one changes nothing. */
  readonly #fences = new Map<string, number>();
  readonly #arrivals = new Map<string, (next: HostLink) => void>();

  /** `gone` is called when a host is left with no link. */
  constructor(gone: (link: HostLink) => void) {
    this.#gone = gone;
  }

  get all(): HostLink[] {
    return [...this.#links.values()];
  }

  /** Those that have one of these sessions, and those that `ownerId` owns, where a session may yet be unknown. */
  serving(sessions: { host: Named }[], ownerId?: string): HostLink[] {
    const inUse = new Set(sessions.map(({ host }) => host.id));
    return this.all.filter(({ host }) => inUse.has(host.id) || host.owner.id === ownerId);
  }

  get(hostId: string): HostLink | undefined {
    return this.#links.get(hostId);
  }

  to(host: Named): HostLink {
    const link = this.get(host.id);
    if (!link) throw offline(host);
    return link;
  }

  isOutdated({ host, fence }: Pick<HostLink, 'host' | 'fence'>): boolean {
    return fence < (this.#fences.get(host.id) ?? 0);
  }

  /** It must not be outdated. */
  add(link: HostLink): void {
    const { id } = link.host;
    const earlier = this.get(id);
    if (earlier === link) return;
    this.#links.set(id, link);
    this.#fences.set(id, link.fence);
    if (earlier) earlier.successor = link;
    earlier?.peer.close(connectedAgain());
    this.#arrivals.get(id)?.(link);
  }

  /** It does nothing to a link whose host has since connected again, or is about to. */
  closed(link: HostLink): void {
    if (!link.moving) this.#delete(link);
  }

  /** The link's host is about to connect elsewhere. */
  expectMove(link: HostLink): void {
    const { id } = link.host;
    if (this.get(id) !== link) return;
    link.moving ??= new Promise((resolve) => {
      const settle = (next?: HostLink): void => {
        clearTimeout(timer);
        this.#arrivals.delete(id);
        resolve(next);
        this.#delete(link);
      };
      const timer = setTimeout(settle, MOVE_PATIENCE).unref();
      this.#arrivals.set(id, settle);
    });
  }

  #delete(link: HostLink): void {
    if (this.get(link.host.id) !== link) return;
    this.#links.delete(link.host.id);
    this.#gone(link);
  }
}
