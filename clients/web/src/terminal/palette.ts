import type { Traits } from '@ptyline/protocol';
import type { ITerminalOptions } from '@xterm/xterm';

export type Scheme = 'light' | 'dark';

/** `background` is the page's `--surface`, so that the terminal has no edge. */
export const PALETTES = {
  dark: {
    foreground: '#d9dee6',
    background: '#0f1216',
    cursor: '#4fd6a8',
    selection: '#2d4a57',
    match: '#55491a',
    activeMatch: '#94691a',
    ansi: [
      '#262c35',
      '#f2777f',
      '#7fd08c',
      '#e6c274',
      '#74aef5',
      '#c99cf0',
      '#66cdd6',
      '#c3cad4',
      '#77828f',
      '#ff979d',
      '#9ee6a9',
      '#f5d793',
      '#99c5ff',
      '#ddb9fb',
      '#8de2e9',
      '#f4f6f9',
    ],
  },
  light: {
    foreground: '#1f252d',
    background: '#ffffff',
    cursor: '#08795a',
    selection: '#bfe0ee',
    match: '#fbeeb0',
    activeMatch: '#f5c451',
    ansi: [
      '#1f252d',
      '#c42b38',
      '#1b7a35',
      '#8a6400',
      '#1a5fcc',
      '#8a3fc0',
      '#0d7584',
      '#b4bcc6',
      '#66707c',
      '#dc3d4a',
      '#238c41',
      '#a17500',
      '#2f74e0',
      '#9d55d2',
      '#13889a',
      '#e9ecf0',
    ],
  },
} satisfies Record<Scheme, object>;

const NAMES = [
  'black',
  'red',
  'green',
  'yellow',
  'blue',
  'magenta',
  'cyan',
  'white',
  'brightBlack',
  'brightRed',
  'brightGreen',
  'brightYellow',
  'brightBlue',
  'brightMagenta',
  'brightCyan',
  'brightWhite',
] as const;

export function colourOptions(scheme: Scheme): ITerminalOptions {
  const { foreground, background, cursor, selection, ansi } = PALETTES[scheme];
  const theme = {
    foreground,
    background,
    cursor,
    cursorAccent: background,
    selectionBackground: selection,
    ...Object.fromEntries(NAMES.map((name, index) => [name, ansi[index]])),
  };
  // Many programs assume a dark background, and their white or yellow text would vanish on a light one.
  return { theme, minimumContrastRatio: scheme === 'light' ? 4.5 : 1 };
}

export function traitsOf(scheme: Scheme): Traits {
  const { foreground, background, ansi } = PALETTES[scheme];
  return { foreground, background, palette: ansi, kittyKeyboard: false };
}
