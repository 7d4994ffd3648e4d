export type { Conversation, SentRequest, Turn, TurnPart } from './assistant-schemas.ts';
export { answerOf, ASSISTANT, changedTurn, type AssistantEvents, type TurnChange } from './assistant.ts';
export { dispatch, dispatchLink, validate, type Call, type DispatchSteps } from './dispatch.ts';
export { wasCutOff } from './cut-off.ts';
export { hostMoving, isMove, nodeStopping } from './moving.ts';
export { backoff, parseDuration } from './duration.ts';
export {
  ERROR_STATUS,
  hasCode,
  isAuthError,
  PtylineError,
  toPtylineError,
  type ErrorBody,
  type ErrorCode,
} from './errors.ts';
export type { Events, Welcome } from './events.ts';
export { isFileName, joinPath, nameOfSource, pathFromBytes, pathToBytes, showPath } from './file-names.ts';
export {
  bytesOfData,
  COPY_ADVICE,
  FILE_CALLS,
  filePath,
  FILES,
  wirePlace,
  type FileEntry,
  type FileKind,
  type WirePlace,
} from './files.ts';
export { systemClock, type Clock } from './flow/clock.ts';
export { Fanout, FLOW, type Outlet, type Source, type Subscription } from './flow/fanout.ts';
export { Intake } from './flow/intake.ts';
export {
  concatBytes,
  decodeFrame,
  encodeFrame,
  endOf,
  type Frame,
  type InputFrame,
  type Keyframe,
  type KeyframeKind,
  type KeyframePart,
  type Receipt,
  type StreamFrame,
  type StreamItem,
} from './frames.ts';
export { isLocal, localAgent, newId, newRunId, sessionNamedIn } from './ids.ts';
export { EVENTS, NAMED_SCHEMAS, outputSchema, toJsonSchema, type JsonSchema } from './json-schema.ts';
export { LIMITS, PROTOCOL_VERSION } from './limits.ts';
export {
  HOST_CALLS,
  journalEvent,
  RELAY_CALLS,
  sessionReport,
  type ForwardedCall,
  type JournalEvent,
  type LinkHandlers,
  type SessionReport,
  type Vouched,
} from './link.ts';
export type { TerminalContext } from './methods/context.ts';
export type { Draft } from './methods/drafts.ts';
export { MEMORY, type Fact, type Memory } from './methods/memory.ts';
export type { Method, Permission } from './methods/method.ts';
export { UNSEEN_STDIN } from './methods/remote.ts';
export { NOTIFICATION_KINDS, type Destination, type NotificationKind } from './methods/notifications.ts';
export { NOTES, type NotesEvents, type NotesPresence, type NotesSelection } from './methods/notes.ts';
export { METHODS, type Input, type MethodName, type Output, type Parsed, type ServedBy } from './methods/table.ts';
export { comparePlaces, readPage, writePage, type Place } from './pages.ts';
export {
  patienceFor,
  Peer,
  readHello,
  type CallOptions,
  type Message,
  type PeerHandlers,
  type Progress,
  type Request,
  type Socket,
  type Waiting,
} from './peer.ts';
export type {
  GapKind,
  Hit,
  Recording,
  RecordingSettings,
  RecordingSummary,
  TimelineItem,
  WireChunk,
} from './review-schemas.ts';
export { CONTEXT_TOKENS, PROVIDER_NAMES, PROVIDERS, type ProviderName } from './providers.ts';
export { describeTarget, isOverSsh, runOf } from './remote.ts';
export { GLANCE_CALLS, type Activity, type Layout, type Preview, type Vitals } from './room-schemas.ts';
export { panesOf, ROOM, type Pane, type Split, type Tiling } from './room.ts';
export {
  entryFields,
  UPLOAD,
  UPLOAD_CALLS,
  type Erasure,
  type RecordingTerms,
  type Stopped,
  type UploadCall,
} from './upload.ts';
export { auditFile } from './audit-file.ts';
export { describeRefused, escapeUnit, formatBytes, inertJson, queryString, shellWords } from './words.ts';
export { name as nameSchema, step as stepSchema } from './schemas.ts';
export type {
  Actor,
  Agent,
  Approval,
  AuditRow,
  Command,
  Host,
  HostSession,
  ListedCommand,
  Policy,
  Role,
  Rule,
  Run,
  RunOutput,
  Session,
  SessionSsh,
  Token,
  Traits,
  User,
  Workspace,
} from './schemas.ts';
export { labelOf, SHARING, unmarked } from './sharing.ts';
export { describeOffer, type SshOffer, type SshProfile, type SshProfileMethod } from './methods/ssh.ts';
export { formatSshAddress, parseSshAddress, sshFields } from './ssh-address.ts';
export { SSH, SSH_CALLS, sshDial, unknownKeyIn, type ConfigHost, type SshDial } from './ssh.ts';
export { commandIn, commandsIn, isInsertable, lastScriptIn, suggestionIn } from './suggestion.ts';
export { VirtualSocket } from './virtual-socket.ts';
export * from './transfer/index.ts';
