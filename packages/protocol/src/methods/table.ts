import type { z } from 'zod';
import { agentMethods } from './agents.ts';
import { assistantMethods } from './assistant.ts';
import { backupMethods } from './backup.ts';
import { contextMethods } from './context.ts';
import { controlMethods } from './control.ts';
import { conversationMethods } from './conversations.ts';
import { draftMethods } from './drafts.ts';
import { erasureMethods } from './erasure.ts';
import { evidenceMethods } from './evidence.ts';
import { exchangeMethods } from './exchange.ts';
import { fileMethods } from './files.ts';
import { identityMethods } from './identity.ts';
import { keepingMethods } from './keeping.ts';
import { memoryMethods } from './memory.ts';
import { notificationMethods } from './notifications.ts';
import { notesMethods } from './notes.ts';
import { placeMethods } from './places.ts';
import { recordingMethods } from './recordings.ts';
import { remoteMethods } from './remote.ts';
import { roomMethods } from './room.ts';
import { runMethods } from './runs.ts';
import { screenMethods } from './screen.ts';
import { searchMethods } from './search.ts';
import { sessionMethods } from './sessions.ts';
import { sharingMethods } from './sharing.ts';
import { signInMethods } from './signing-in.ts';
import { sshMethods } from './ssh.ts';
import { suggestionMethods } from './suggestions.ts';
import { transferMethods } from './transfers.ts';

/** Every method, declared once. Sockets, REST routes, permissions and audit rows are derived from this. */
export const METHODS = {
  ...identityMethods,
  ...signInMethods,
  ...placeMethods,
  ...sessionMethods,
  ...roomMethods,
  ...screenMethods,
  ...runMethods,
  ...remoteMethods,
  ...controlMethods,
  ...sshMethods,
  ...fileMethods,
  ...transferMethods,
  ...sharingMethods,
  ...agentMethods,
  ...assistantMethods,
  ...notificationMethods,
  ...recordingMethods,
  ...keepingMethods,
  ...searchMethods,
  ...notesMethods,
  ...contextMethods,
  ...memoryMethods,
  ...draftMethods,
  ...conversationMethods,
  ...suggestionMethods,
  ...exchangeMethods,
  ...erasureMethods,
  ...evidenceMethods,
  ...backupMethods,
};

type Table = typeof METHODS;
export type MethodName = keyof Table;
/** What a caller sends. */
export type Input<M extends MethodName> = z.input<Table[M]['input']>;
/** What a handler receives, with defaults filled in. */
export type Parsed<M extends MethodName> = z.output<Table[M]['input']>;
export type Output<M extends MethodName> = z.output<Table[M]['output']>;
/** The methods whose `servedBy` is one of `S`. */
export type ServedBy<S> = { [M in MethodName]: Table[M]['servedBy'] extends S ? M : never }[MethodName];
