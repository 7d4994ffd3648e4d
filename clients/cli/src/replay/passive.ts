/** Cursor keys, the keypad, the mouse, focus reports and bracketed paste. */
const INPUT_MODE = /^(?:1|9|66|10[01]\d|2004)$/;
const PRIVATE_MODES = /\x1b\[\?([\d;]+)h/g;
/** The keypad and keyboard protocols; and the directory, notifications and prompt marks. */
const OTHERS = /\x1b=|\x1b\[[<=>][\d;:]*[mu]|\x1b\](?:7|9|133|777)(?:;[^\x07\x1b]*)?(?:\x07|\x1b\\)/g;

/**
 * Takes from the view filter's output what is right only for a live program. A mode that asks for focus or mouse reports
 * would make the terminal send what nobody reads.
 */
export function passive(text: string): string {
  return text.replace(OTHERS, '').replace(PRIVATE_MODES, (_sequence, modes: string) => {
    const kept = modes.split(';').filter((mode) => !INPUT_MODE.test(mode));
    return kept.length > 0 ? `\x1b[?${kept.join(';')}h` : '';
  });
}
