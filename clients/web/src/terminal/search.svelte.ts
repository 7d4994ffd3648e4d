import { SearchAddon, type ISearchOptions } from '@xterm/addon-search';
import type { Terminal } from '@xterm/xterm';
import { theme } from '../state/theme.svelte.ts';
import { PALETTES } from './palette.ts';

/** Matches beyond this many are found, but neither counted nor marked. */
export const MOST_MATCHES = 1000;

/** Finding text on the screen and in the scrollback. */
export class Search {
  open = $state(false);
  text = $state('');
  matchCase = $state(false);
  /** `index` counts from 0, and is -1 where it is not known. */
  found = $state.raw({ index: -1, count: 0 });
  readonly #terminal: Terminal;
  readonly #addon = new SearchAddon({ highlightLimit: MOST_MATCHES });

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
    terminal.loadAddon(this.#addon);
    this.#addon.onDidChangeResults(
      ({ resultIndex, resultCount }) => (this.found = { index: resultIndex, count: resultCount }),
    );
  }

  /** Starts again from the bottom, where the newest output is. */
  look(text: string, matchCase: boolean = this.matchCase): void {
    this.text = text;
    this.matchCase = matchCase;
    this.#clear();
    this.previous();
  }

  previous(): void {
    if (this.text) this.#addon.findPrevious(this.text, this.#options);
  }

  next(): void {
    if (this.text) this.#addon.findNext(this.text, this.#options);
  }

  close(): void {
    this.open = false;
    this.#clear();
    this.#terminal.focus();
  }

  #clear(): void {
    this.#addon.clearDecorations();
    this.#terminal.clearSelection();
    this.found = { index: -1, count: 0 };
  }

  get #options(): ISearchOptions {
    const { match, activeMatch } = PALETTES[theme.scheme];
    return {
      caseSensitive: this.matchCase,
      decorations: {
        matchBackground: match,
        matchOverviewRuler: match,
        activeMatchBackground: activeMatch,
        activeMatchColorOverviewRuler: activeMatch,
      },
    };
  }
}
