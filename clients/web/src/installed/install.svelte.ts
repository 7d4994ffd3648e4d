import { untrack } from 'svelte';
import { account } from '../state/account.svelte.ts';
import { notices } from '../state/notices.svelte.ts';
import { router } from '../state/router.svelte.ts';
import { theme } from '../state/theme.svelte.ts';
import { hasDraft, isOutdated } from './upgrade.ts';
import { HAS_WORKERS, registerWorker } from './worker.ts';

const BARS = { light: '#ffffff', dark: '#0f1216' };

/** What an installed app needs. It stays open for weeks and has no reload button, so it follows the relay's upgrades by itself. */
export function install(): void {
  let outdated = false;
  let wasOnline = false;

  /** `idle` means that the person has only just come back to the page. */
  async function check(idle: boolean): Promise<void> {
    outdated ||= await isOutdated();
    if (!outdated) return;
    if ((idle || document.hidden) && !hasDraft()) location.reload();
    else
      notices.show({ text: 'ptyline has been upgraded.', action: { label: 'Reload', run: () => location.reload() } });
  }

  if (HAS_WORKERS) addEventListener('load', () => void registerWorker().catch(() => undefined));
  document.addEventListener('visibilitychange', () => document.hidden || void check(true));

  $effect.root(() => {
    // An upgrade restarts the relay.
    $effect(() => {
      const { standing } = account;
      if (standing.status !== 'in' || !standing.relay.online) return;
      if (wasOnline) untrack(() => void check(false));
      wasOnline = true;
    });
    // The old app's other pages are gone from the relay.
    const path = $derived(router.place.path);
    $effect(() => void (path && outdated && location.reload()));
    $effect(() => {
      for (const meta of document.querySelectorAll('meta[name=theme-color]'))
        meta.setAttribute('content', BARS[theme.scheme]);
    });
  });
}
