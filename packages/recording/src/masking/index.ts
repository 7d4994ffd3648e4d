export { Masker } from './masker.ts';
export { Masks } from './masks.ts';
