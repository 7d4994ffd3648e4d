/** A cell in pixels, and the thickness of a light line. */
export interface Metrics {
  width: number;
  height: number;
  line: number;
}

/** The arms of U+2500 to U+257F, clockwise from the top: 1 is light, 2 heavy and 3 double. */
const ARMS = `
  0101 0202 1010 2020 0101 0202 1010 2020 0101 0202 1010 2020 0110 0210 0120 0220
  0011 0012 0021 0022 1100 1200 2100 2200 1001 1002 2001 2002 1110 1210 2110 1120
  2120 2210 1220 2220 1011 1012 2011 1021 2021 2012 1022 2022 0111 0112 0211 0212
  0121 0122 0221 0222 1101 1102 1201 1202 2101 2102 2201 2202 1111 1112 1211 1212
  2111 1121 2121 2112 2211 1122 1221 2212 1222 2122 2221 2222 0101 0202 1010 2020
  0303 3030 0310 0130 0330 0013 0031 0033 1300 3100 3300 1003 3001 3003 1310 3130
  3330 1013 3031 3033 0313 0131 0333 1303 3101 3303 1313 3131 3333 0110 0011 1001
  1100 0000 0000 0000 0001 1000 0100 0010 0002 2000 0200 0020 0201 1020 0102 2010`
  .trim()
  .split(/\s+/);
const DOUBLE = 3;
const DASHES: [characters: string, dashes: number][] = [
  ['╌╍╎╏', 2],
  ['┄┅┆┇', 3],
  ['┈┉┊┋', 4],
];
/** The quarters of U+2596 to U+259F: 1 is top left, 2 top right, 4 bottom left and 8 bottom right. */
const QUARTERS = [4, 8, 1, 13, 9, 7, 11, 2, 6, 14];
/** The column and row of each Braille dot, by its bit. */
const DOTS = [
  [0, 0],
  [0, 1],
  [0, 2],
  [1, 0],
  [1, 1],
  [1, 2],
  [0, 3],
  [1, 3],
] as const;

function box(left: number, top: number, right: number, bottom: number, fill = '#fff'): string {
  const [x0, y0, x1, y1] = [left, top, right, bottom].map(Math.round);
  return `<path d="M${x0} ${y0}H${x1}V${y1}H${x0}z" fill="${fill}"/>`;
}

/** SVG, white on black, for a character that must meet its neighbours, which no font's does exactly. */
export function shapeOf(text: string, metrics: Metrics): string | null {
  const code = text.length === 1 ? text.charCodeAt(0) : 0;
  const { width, height, line } = metrics;
  const stroke = (path: string): string => `<path d="${path}" fill="none" stroke="#fff" stroke-width="${line}"/>`;
  const [rising, falling] = [`M0 ${height}L${width} 0`, `M0 0L${width} ${height}`];

  if (code >= 0x2571 && code <= 0x2573) return stroke([rising, falling, rising + falling][code - 0x2571] ?? '');
  if (code >= 0x256d && code <= 0x2570) {
    const [x, y] = [width, height].map((length) => Math.floor((length - line) / 2) + line / 2) as [number, number];
    const [down, right] = ['╭╮'.includes(text), '╭╰'.includes(text)];
    const [side, bend] = [right ? width : 0, y + ((down ? 1 : -1) * width) / 2];
    return stroke(`M${x} ${down ? height : 0}V${bend}Q${x} ${y} ${side} ${y}`);
  }
  if (code >= 0x2500 && code <= 0x257f) return lines(code, metrics) + gaps(text, metrics);
  if (code >= 0x2580 && code <= 0x259f) return block(code, metrics);
  if (code >= 0x2800 && code <= 0x28ff)
    return DOTS.filter((_, bit) => code & (1 << bit))
      .map(([col, row]) => [((col + 0.25) * width) / 2, ((row + 0.25) * height) / 4] as const)
      .map(([x, y]) => box(x, y, x + width / 4, y + width / 4))
      .join('');
  // Powerline's separators: arrows and then half circles, right and left, each solid and thin.
  if (code >= 0xe0b0 && code <= 0xe0b7) {
    const [base, tip] = code & 2 ? [width, 0] : [0, width];
    const edge = code & 4 ? `A${width} ${height / 2} 0 0 ${code & 2 ? 0 : 1} ` : `L${tip} ${height / 2}L`;
    const path = `M${base} 0${edge}${base} ${height}`;
    return code & 1 ? stroke(path) : `<path d="${path}z" fill="#fff"/>`;
  }
  return null;
}

/** A double line is a wide one with its middle cut out, and single lines are drawn over that. */
function lines(code: number, { width, height, line }: Metrics): string {
  const arms = [...(ARMS[code - 0x2500] ?? '')].map(Number);
  const layers: string[][] = [[], [], []];
  for (const [side, weight] of arms.entries()) {
    if (!weight) continue;
    const upright = side % 2 === 0;
    const [along, across] = upright ? [height, width] : [width, height];
    const [next = 0, opposite = 0, previous = 0] = [1, 2, 3].map((turn) => arms[(side + turn) % 4]);
    const band = (length: number, lines: number): [number, number] => {
      const start = Math.floor((length - lines * line) / 2);
      return [start, start + lines * line];
    };
    /** From the cell's edge to the far side of a crossing line this thick. */
    const arm = (thickness: number, [start, end]: [number, number], fill?: string): string => {
      const [[near, far], [from, to]] = [band(across, thickness), side === 0 || side === 3 ? [0, end] : [start, along]];
      return upright ? box(near, from, far, to, fill) : box(from, near, to, far, fill);
    };
    const crossing = band(along, Math.max(next, previous, 1));
    const middle = band(along, 1);
    if (weight === DOUBLE) {
      layers[0]?.push(arm(DOUBLE, crossing));
      layers[1]?.push(arm(1, middle, '#000'));
    } else {
      const endsAtDouble = next === DOUBLE && previous === DOUBLE && !opposite;
      layers[2]?.push(arm(weight, endsAtDouble ? [middle[1], middle[0]] : crossing));
    }
  }
  return layers.flat().join('');
}

function gaps(text: string, { width, height, line }: Metrics): string {
  const [characters = '', count = 0] = DASHES.find(([each]) => each.includes(text)) ?? [];
  return Array.from({ length: count }, (_, index) => {
    const [x, y] = [(width * (index + 1)) / count, (height * (index + 1)) / count];
    return characters.indexOf(text) < 2 ? box(x - line, 0, x, height, '#000') : box(0, y - 2 * line, width, y, '#000');
  }).join('');
}

function block(code: number, { width, height }: Metrics): string {
  const eighths = (left: number, top: number, right: number, bottom: number, fill?: string): string =>
    box((left * width) / 8, (top * height) / 8, (right * width) / 8, (bottom * height) / 8, fill);
  if (code === 0x2580) return eighths(0, 0, 8, 4);
  if (code <= 0x2588) return eighths(0, 0x2588 - code, 8, 8);
  if (code <= 0x258f) return eighths(0, 0, 0x2590 - code, 8);
  if (code === 0x2590) return eighths(4, 0, 8, 8);
  if (code <= 0x2593) return eighths(0, 0, 8, 8, ['#404040', '#808080', '#bfbfbf'][code - 0x2591]);
  if (code <= 0x2595) return code === 0x2594 ? eighths(0, 0, 8, 1) : eighths(7, 0, 8, 8);
  return [0, 1, 2, 3]
    .filter((quarter) => (QUARTERS[code - 0x2596] ?? 0) & (1 << quarter))
    .map((quarter) => [4 * (quarter % 2), 4 * (quarter >> 1)] as const)
    .map(([left, top]) => eighths(left, top, left + 4, top + 4))
    .join('');
}
