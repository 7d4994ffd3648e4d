/** The xterm.js options that affect what is on screen. Every terminal that shows a session uses them. */
export const EMULATION = {
  allowProposedApi: true,
  logLevel: 'off',
  windowOptions: { pushTitle: true, popTitle: true, getWinSizeChars: true },
} as const;
