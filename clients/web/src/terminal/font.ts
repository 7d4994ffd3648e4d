export const FONT_FAMILY = '"JetBrains Mono", ui-monospace, monospace';

/** A glyph's advance as a share of the font size. */
export const ADVANCE = 0.6;

/** xterm.js measures its cells once, so the font must be there first. Without it, the fallback is measured. */
export async function loadFont(): Promise<void> {
  await Promise.allSettled(['400', '700'].map((weight) => document.fonts.load(`${weight} 14px "JetBrains Mono"`)));
}
