import type { Host, SshProfile, Workspace } from '@ptyline/protocol';
import type { Relay } from '../state/relay.svelte.ts';

/** The choice of a workspace, and of a host that is open to it. A profile that exists keeps its workspace. */
export class Where {
  readonly #relay: Relay;
  readonly #profile: SshProfile | null;
  #workspaceId = $state('');
  #hostName = $state('');

  constructor(relay: Relay, profile: SshProfile | null = null) {
    this.#relay = relay;
    this.#profile = profile;
    this.#hostName = profile?.host ?? '';
  }

  get places(): Workspace[] {
    return this.#relay.places.filter((place) =>
      this.#profile
        ? place.name === this.#profile.workspace
        : place.role !== 'observer' && this.#relay.hostsOpenTo(place).length > 0,
    );
  }

  get workspace(): string {
    return this.#place?.id ?? '';
  }

  set workspace(id: string) {
    this.#workspaceId = id;
  }

  /** Those that are online first. A profile's own is there even once it is closed to the workspace. */
  get hosts(): Pick<Host, 'name' | 'online'>[] {
    const open = this.#place ? this.#relay.hostsOpenTo(this.#place) : [];
    const closed = this.#profile?.open === false ? [{ name: this.#profile.host, online: this.#profile.online }] : [];
    return [...open.filter(({ name }) => name !== closed[0]?.name), ...closed].sort(
      (a, b) => Number(b.online) - Number(a.online),
    );
  }

  get host(): string {
    return (this.hosts.find(({ name }) => name === this.#hostName) ?? this.hosts[0])?.name ?? '';
  }

  set host(name: string) {
    this.#hostName = name;
  }

  get #place(): Workspace | undefined {
    return this.places.find(({ id }) => id === this.#workspaceId) ?? this.places[0];
  }
}
