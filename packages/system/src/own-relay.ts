import { join } from 'node:path';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';

/** Where the relay of this home last listened. */
export interface OwnRelay {
  url: string;
  localUrl: string;
  /** Of its certificate, which does not name `localUrl`: the host and the CLI know it by this instead. */
  fingerprint: string | null;
  /** Its keyring's path, which the host keeps from file commands. Earlier releases wrote none. */
  keyring?: string;
}

const pathIn = (home: Home): string => join(home.relay, 'listening.json');

export function readOwnRelay(home: Home): OwnRelay | null {
  return readJson(pathIn(home)) as OwnRelay | null;
}

export function writeOwnRelay(home: Home, relay: OwnRelay): void {
  if (JSON.stringify(readOwnRelay(home)) !== JSON.stringify(relay)) writeJson(pathIn(home), relay);
}
