import { href } from '../address.ts';

/** Its name has a digest of the whole app in it. */
const scriptOf = (page: Document): string | null | undefined =>
  page.querySelector('script[type=module]')?.getAttribute('src');

/** True if the relay now serves another app than the one that is running. */
export async function isOutdated(): Promise<boolean> {
  if (!navigator.onLine) return false;
  try {
    const response = await fetch(href('/'), { cache: 'no-store' });
    const served = response.ok && scriptOf(new DOMParser().parseFromString(await response.text(), 'text/html'));
    return Boolean(served) && served !== scriptOf(document);
  } catch {
    return false;
  }
}

/** True if a reload could lose something that the person has written, or has been shown once. */
export function hasDraft(): boolean {
  const fields = document.querySelectorAll<HTMLInputElement>(
    'textarea:not(.xterm *), input:not([type=checkbox], [type=radio], [type=range])',
  );
  return (
    document.querySelector('dialog[open], [contenteditable=true]') !== null ||
    [...fields].some(({ value }) => value !== '')
  );
}
