/** What a guest waits for: from opening a link on a mobile network, with an empty cache, to a visible prompt. */
import { execFileSync } from 'node:child_process';
import { chromium, type Browser } from 'playwright-core';
import { percentile, printTable, spread } from '../measures.ts';
import type { Ptyline } from '../peers.ts';
import { barePage } from './bare-page.ts';
import { mobileLink, type Profile } from './mobile-link.ts';

/** WebPageTest's 4G, and Lighthouse's slow 4G. */
const PROFILES: Profile[] = [
  { name: '4G', rate: 9e6, roundTrip: 170 },
  { name: 'slow 4G', rate: 1.6e6, roundTrip: 150 },
];
const PROMPT = 'READY>';
/** A phone's size with a mouse, since a touch device fetches less: it does without the WebGL renderer. */
const SCREEN = { viewport: { width: 390, height: 844 } };

/**
 * Runs in the page. It gives a name in the first frame that asks for one, and then the milliseconds from the start of
 * navigation to the first frame with the prompt.
 */
const PROMPT_SHOWN = `new Promise(function look(resolve) {
  const field = document.querySelector('form input');
  if (field && !field.value) {
    field.value = 'visitor';
    field.dispatchEvent(new Event('input'));
    field.form.requestSubmit();
  }
  if (document.querySelector('.xterm-rows')?.textContent.includes('${PROMPT}')) resolve(performance.now());
  else if (performance.now() > 60000) resolve(NaN);
  else requestAnimationFrame(() => look(resolve));
})`;
const SCRIPT_BYTES = `performance.getEntriesByType('resource')
  .filter(({ name }) => name.endsWith('.js')).reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0)`;

interface Visit {
  ms: number;
  /** As sent, and with what the page goes on to fetch by itself. */
  scriptKb: number;
}

async function visit(browser: Browser, port: number, path: string, profile: Profile): Promise<Visit> {
  const [link, page] = await Promise.all([mobileLink(port, profile), browser.newPage(SCREEN)]);
  try {
    await page.goto(`http://127.0.0.1:${link.port}${path}`, { waitUntil: 'commit' });
    const ms = await page.evaluate<number>(PROMPT_SHOWN);
    if (Number.isNaN(ms)) throw new Error('No prompt showed within a minute.');
    await page.waitForLoadState('networkidle');
    return { ms, scriptKb: (await page.evaluate<number>(SCRIPT_BYTES)) / 1000 };
  } finally {
    await page.close();
    link.close();
  }
}

export async function opening({ bin, env, url }: Ptyline, rounds: number): Promise<void> {
  const run = (...args: string[]): string =>
    execFileSync(process.execPath, [bin, ...args], { env, encoding: 'utf8', stdio: 'pipe' });
  run('start', '-s', 'opened', '--', 'env', `PS1=${PROMPT} `, 'bash', '--norc', '--noprofile');
  const { pathname, hash } = new URL((JSON.parse(run('invite', 'opened', '--json')) as { link: string }).link);
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  // Without WebGL the prompt is text in the page.
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-3d-apis'] });
  const bare = await barePage(PROMPT);
  try {
    const rows: string[][] = [];
    const row = (work: string, peer: number[], ours: number[]): void => {
      rows.push([work, spread(peer), spread(ours), `${(percentile(ours, 50) / percentile(peer, 50)).toFixed(2)}×`]);
    };
    for (const profile of PROFILES) {
      const [peer, ours]: [Visit[], Visit[]] = [[], []];
      for (let round = 0; round < rounds; round++) {
        peer.push(await visit(browser, bare.port, '/', profile));
        ours.push(await visit(browser, Number(new URL(url).port), pathname + hash, profile));
      }
      const of = (figure: keyof Visit): [number[], number[]] => [
        peer.map((each) => each[figure]),
        ours.map((each) => each[figure]),
      ];
      if (rows.length === 0) row('Compressed script (KB)', ...of('scriptKb'));
      row(`Link to prompt on ${profile.name} (ms)`, ...of('ms'));
    }
    printTable(['Work', 'bare xterm.js page', 'ptyline', '÷ bare page'], rows);
  } finally {
    bare.close();
    await browser.close();
    run('stop', 'opened');
  }
}
