export { entriesOf, keyframeOf, pack, toWire, type Chunk } from './packing.ts';
export { Recorder, type Made } from './recorder.ts';
