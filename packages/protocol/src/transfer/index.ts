export * from './copy.ts';
export * from './parcels.ts';
export * from './sender.ts';
export * from './steps.ts';
export type { Copied, TransferProgress } from './tally.ts';
