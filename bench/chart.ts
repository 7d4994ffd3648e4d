import { short } from './measures.ts';

const LAYOUT = { width: 760, labels: 96, values: 56, title: 26, bar: 16, gap: 10, margin: 14 };
const COLOURS = { paper: '#ffffff', ink: '#1c2128', ours: '#0b7a5b', peer: '#aab2bd' };

/** An SVG of bars in two columns: for each figure, each peer's median, on a scale of its own. */
export function chartOf(figures: [figure: string, medians: [peer: string, value: number][]][]): string {
  const { width, labels, values, title, bar, gap, margin } = LAYOUT;
  const column = (width - 2 * margin) / 2;
  const panel = title + bar * Math.max(...figures.map(([, medians]) => medians.length)) + gap;
  const panels = figures.flatMap(([figure, medians], index) => {
    const [left, top] = [margin + column * (index % 2), margin + panel * Math.floor(index / 2)];
    const scale = (column - labels - values) / Math.max(...medians.map(([, value]) => value));
    return [
      `<text x="${left}" y="${top + 14}" font-weight="600">${figure.replaceAll('`', '')}</text>`,
      ...medians.flatMap(([peer, value], row) => {
        const [y, length] = [top + title + bar * row, Math.max(1, Math.round(value * scale))];
        const fill = peer === 'ptyline' ? COLOURS.ours : COLOURS.peer;
        return [
          `<text x="${left}" y="${y + 10}">${peer}</text>`,
          `<rect x="${left + labels}" y="${y}" width="${length}" height="${bar - 4}" fill="${fill}"/>`,
          `<text x="${left + labels + length + 6}" y="${y + 10}">${short(value)}</text>`,
        ];
      }),
    ];
  });
  const height = 2 * margin + panel * Math.ceil(figures.length / 2);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="12" fill="${COLOURS.ink}">`,
    `<rect width="100%" height="100%" fill="${COLOURS.paper}"/>`,
    ...panels,
    '</svg>\n',
  ].join('\n');
}
