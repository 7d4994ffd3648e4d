import '@fontsource/jetbrains-mono/400.css';
import '@fontsource/jetbrains-mono/400-italic.css';
import '@fontsource/jetbrains-mono/700.css';
import './ui/tokens.css';
import './ui/elements.css';
import './phone/viewport.svelte.ts';
import { mount } from 'svelte';
import { href, pathOf } from './address.ts';
import App from './App.svelte';
import { install } from './installed/install.svelte.ts';
import { loadSessionPage } from './session/load.ts';

if (location.pathname.startsWith(href('/'))) {
  // Nearly every visit ends in a terminal, so its code loads while the person is being signed in.
  loadSessionPage().catch(() => undefined);
  mount(App, { target: document.body });
  install();
} else {
  // The address lacks the base path, or the slash after it. The relay cannot tell: its proxy may have taken them off.
  location.replace(href(pathOf(location) ?? location.pathname) + location.search + location.hash);
}
