export { entriesOf, keyframeOf, pack, toWire, type Chunk } from './packing.ts';
export { Recorder, type Made } from './recorder.ts';
export { CONTEXT, type RenderedLine } from './given.ts';
export { Renderer } from './renderer.ts';
export { renderedText } from './rendered-text.ts';
export { unpackText } from './text.ts';
