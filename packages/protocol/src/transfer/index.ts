export * from './copy.ts';
export * from './parcels.ts';
export type { SendableFile, Sha256 } from './pieces.ts';
export * from './sender.ts';
export * from './steps.ts';
export type { Copied, TransferProgress } from './tally.ts';
