export { concealStretch, concealText } from './concealing.ts';
export { ERASED, Eraser } from './eraser.ts';
export { maskInPlace, withoutStretch } from './stream.ts';
