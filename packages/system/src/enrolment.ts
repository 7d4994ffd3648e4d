import { mkdirSync } from 'node:fs';
import { readJson, writeJson } from './files.ts';
import type { Home } from './home.ts';

/** This machine's identity as a host of one relay. */
export interface Enrolment {
  url: string;
  relayId: string;
  hostId: string;
  name: string;
  ownerId: string;
  token: string;
}

export function readEnrolment(home: Home): Enrolment | null {
  return readJson(home.enrolment) as Enrolment | null;
}

export function writeEnrolment(home: Home, enrolment: Enrolment): void {
  mkdirSync(home.host, { recursive: true, mode: 0o700 });
  writeJson(home.enrolment, enrolment);
}
