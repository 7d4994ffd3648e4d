/** How the CLI starts the services, which it loads as separate bundles and never imports. */
import type { Archive } from './archive.ts';
import type { Environment, Home } from './home.ts';

export interface HostLaunch {
  home: Home;
  env: Environment;
  onDemand: boolean;
  /** With `code`, the relay to enrol with. Alone, a new address for the same relay. */
  url: string | undefined;
  code: string | undefined;
  /** The host has closed itself, on request or for having nothing to do. */
  stopped(this: void): void;
}

export interface RunningHost {
  hostId: string | null;
  /** Resolves once the relay has the host, or at once if it has no relay. Rejects if the relay refuses it. */
  online: Promise<void>;
  close(): Promise<void>;
}

export interface RelayLaunch {
  home: Home;
  env: Environment;
  port?: number;
  listen?: string;
  publicUrl?: string;
  tlsCert?: string;
  tlsKey?: string;
  trustProxy?: string;
  /** For the assistant's provider: it takes the environment's proxy and the home's private CAs. */
  fetch?: typeof fetch;
}

export interface RunningRelay {
  relayId: string;
  /** For people, and for programs on this machine. */
  url: string;
  localUrl: string;
  port: number;
  /** It has just created its owner. */
  firstRun: boolean;
  /** Whoever runs the relay has its keys, so these ask for no other proof. Each is audited. */
  owner: {
    loginLink(): Promise<string>;
    login(): Promise<{ token: string; expiresAt: string; refreshToken: string }>;
    /** Null if `hostId` is still enrolled here. */
    enrolmentCode(hostId: string | undefined): Promise<string | null>;
  };
  close(): Promise<void>;
}

/** What the relay's bundle does with a home's database while no relay runs on it. */
export interface StoppedRelay {
  /** Null if no relay has a database there. */
  backUp<T>(
    where: Pick<RelayLaunch, 'home' | 'env'>,
    save: (archive: AsyncIterable<Uint8Array>) => Promise<T>,
  ): Promise<T | null>;
  /** `login` is a token to try on the result, and `progress` is told how many bytes of the file have been read. */
  restore(
    where: Pick<RelayLaunch, 'home' | 'env'>,
    from: { file: string; login: string | undefined; progress: (bytes: number) => void },
  ): Promise<{ archive: Archive; skipped: string[]; loginWorks: boolean }>;
}
