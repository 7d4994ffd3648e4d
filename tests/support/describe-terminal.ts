/**
 * Everything about an xterm.js terminal that a person or a program could tell apart, as plain data. It reads cells
 * through the public API, so it is independent of the code that writes keyframes.
 */
export function describeTerminal(terminal, { scrollback = true } = {}) {
  const core = terminal._core;
  const alternate = terminal.buffer.active.type === 'alternate';
  const look = (cell) => {
    const flags = [
      'Bold',
      'Dim',
      'Italic',
      'Blink',
      'Inverse',
      'Invisible',
      'Strikethrough',
      'Overline',
      'Protected',
    ].filter((flag) => cell[`is${flag}`]());
    const link = cell.hasExtendedAttrs() && core._oscLinkService.getLinkData(cell.extended.urlId)?.uri;
    const underline =
      cell.fg & 0x10000000 &&
      !link &&
      `u${cell.getUnderlineStyle()}/${cell.isUnderlineColorDefault() ? '' : cell.getUnderlineColor()}`;
    return [
      !cell.isFgDefault() && `fg${cell.getFgColorMode()}/${cell.getFgColor()}`,
      background(cell),
      ...flags,
      underline,
      link,
    ]
      .filter(Boolean)
      .join();
  };
  const background = (cell) => (cell.isBgDefault() ? '' : `bg${cell.getBgColorMode()}/${cell.getBgColor()}`);
  const rowsOf = (buffer) => {
    const rows = [];
    const first = scrollback ? 0 : buffer.baseY;
    for (let y = first; y < buffer.length; y++) {
      const line = buffer.getLine(y);
      let [text, current] = [line.isWrapped && rows.at(-1) ? '↩' : '', ''];
      for (let x = 0; x < terminal.cols;) {
        const cell = line.getCell(x);
        const shows = cell.getChars().trim() !== '' && cell.getWidth() > 0 && x + cell.getWidth() <= terminal.cols;
        const style = shows ? look(cell) : background(cell);
        text += (style === current ? '' : `«${style}»`) + (shows ? cell.getChars() : ' ');
        current = style;
        x += shows ? cell.getWidth() : 1;
      }
      rows.push(text.trimEnd());
    }
    return rows;
  };
  const { active } = core.buffers;
  return {
    rows: { main: rowsOf(terminal.buffer.normal), alternate: alternate ? rowsOf(terminal.buffer.alternate) : null },
    alternate,
    cursor: [terminal.buffer.active.cursorY, terminal.buffer.active.cursorX],
    cursorLook: [
      core.coreService.isCursorHidden,
      core.coreService.decPrivateModes.cursorStyle,
      core.coreService.decPrivateModes.cursorBlink,
    ],
    modes: {
      ...terminal.modes,
      newline: terminal.options.convertEol,
      mouse: core.mouseStateService.activeEncoding,
      kitty: core.coreService.kittyKeyboard.flags,
    },
    region: [active.scrollTop, active.scrollBottom],
    tabs: Object.keys(active.tabs).filter((col) => col > 0 && col < terminal.cols),
    pen: look(core._inputHandler._curAttrData),
    charset: core._charsetService.charset?.q ?? null,
    title: core._inputHandler._windowTitle,
  };
}
