import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Page } from 'playwright-core';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** What axe-core finds serious or critical, in the page or in one part of it. What a program prints has its own colours. */
export async function seriousFindings(page: Page, part = 'html', runOnly?: string[]): Promise<string[]> {
  await page.evaluate(() => {
    // A fade has colours that no person has to read. Longer ones, such as a cursor's blinking, are not waited for.
    const fades = document.getAnimations().filter(({ effect }) => Number(effect?.getComputedTiming().endTime) < 1000);
    return Promise.allSettled(fades.map(({ finished }) => finished));
  });
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(AXE);
  const { violations } = await page.evaluate(
    ([include, options]) => window.axe.run({ include, exclude: '.xterm-rows' }, options),
    [part, { resultTypes: ['violations'], ...(runOnly && { runOnly }) }],
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}
