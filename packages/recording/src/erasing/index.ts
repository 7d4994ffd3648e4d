export { concealStretch, concealText } from './concealing.ts';
export { Eraser } from './eraser.ts';
export { maskInPlace, withoutStretch } from './stream.ts';
