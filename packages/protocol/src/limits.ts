const KiB = 1024;
const MiB = 1024 * KiB;

/** Peers with different versions refuse each other. Adding a field, method, event or frame type is not a new version. */
export const PROTOCOL_VERSION = 1;

/** Sizes are bytes and times are milliseconds. docs/configuration.md lists these for users. */
export const LIMITS = {
  /** A wide character needs two columns; the maximum is past a 5K display with a tiny font. */
  cols: { min: 2, max: 1000 },
  rows: { min: 1, max: 500 },
  nameLength: 64,
  passwordLength: { min: 8, max: 1024 },

  /** The largest message from a client: a start request with a whole environment fits. */
  clientMessage: 2 * MiB,
  /** The largest message from a host or relay: a keyframe of the largest screen fits. */
  serverMessage: 64 * MiB,
  /** Unsent bytes at which a peer that is not reading is dropped. */
  sendQueue: 96 * MiB,
  callsInFlight: 256,
  viewsPerConnection: 64,
  /** Data per frame, so that one session never holds a shared link for long. */
  frameData: 64 * KiB,
  /** Data per `session.write` and per page of `session.output`. */
  callData: MiB,

  heartbeat: 5000,
  /** A link is silent, and is dropped, after this many heartbeats with nothing heard. */
  silentHeartbeats: 3,
  /** Longer than `defaultWait`, so that a call which leaves out its `timeoutMs` is still answered. */
  callTimeout: 40_000,

  /** Input older than this when it reaches the host is refused, never typed. */
  inputAge: 4000,
  /** How long `session.view` and `session.output` wait for quiet. */
  settleWait: 5000,
  /** A call's `timeoutMs`: what it is if absent, and the most that it may be. */
  defaultWait: 30_000,
  longestWait: 24 * 3_600_000,
  /** How long counts as quiet, where `session.wait` is not told. */
  defaultSettle: 500,
  /** Regular expressions in one call, the characters in each, and how long they may take over one stretch of text. */
  patterns: 32,
  patternLength: 4096,
  patternTime: 2000,
  /** Keys in one call, and clicks or notches of the wheel. */
  keys: 10_000,
  mouseCount: 1000,
  /** Characters in the command of a run. */
  commandLength: 64 * KiB,
} as const;
