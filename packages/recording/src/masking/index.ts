export { Masker } from './masker.ts';
export { mapTexts, Masks } from './masks.ts';
