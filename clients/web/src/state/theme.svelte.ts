import { MediaQuery } from 'svelte/reactivity';
import { recall, store } from './stored.ts';

export const THEME_CHOICES = ['system', 'light', 'dark'] as const;
export type ThemeChoice = (typeof THEME_CHOICES)[number];

class Theme {
  choice = $state<ThemeChoice>(THEME_CHOICES.find((choice) => choice === recall('localStorage', 'theme')) ?? 'system');
  readonly #systemDark = new MediaQuery('prefers-color-scheme: dark');

  get scheme(): 'light' | 'dark' {
    if (this.choice !== 'system') return this.choice;
    return this.#systemDark.current ? 'dark' : 'light';
  }

  choose(choice: ThemeChoice): void {
    this.choice = choice;
    store('localStorage', 'theme', choice);
  }
}

export const theme = new Theme();
