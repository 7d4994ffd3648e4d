export { readEnrolment, writeEnrolment, type Enrolment } from './enrolment.ts';
export { readIfPresent, readJson, replaceFile, writeJson } from './files.ts';
export { openHome, osUser, toName, type Environment, type Home } from './home.ts';
export { optimiseEarly } from './jit.ts';
export { isLocked, lockDirectory } from './lock.ts';
export type { HostLaunch, RelayLaunch, RunningHost, RunningRelay } from './services.ts';
export { connectTo, isListening, listenOn, writeAtOnce } from './sockets.ts';
export { Turn } from './turn.ts';
export { VERSION } from './version.ts';
