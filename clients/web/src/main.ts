import '@fontsource/jetbrains-mono/400.css';
import '@fontsource/jetbrains-mono/400-italic.css';
import '@fontsource/jetbrains-mono/700.css';
import './ui/tokens.css';
import './ui/elements.css';
import './phone/viewport.svelte.ts';
import { mount } from 'svelte';
import App from './App.svelte';
import { install } from './installed/install.svelte.ts';
import { loadSessionPage } from './session/load.ts';

// Nearly every visit ends in a terminal, so its code loads while the person is being signed in.
loadSessionPage().catch(() => undefined);
mount(App, { target: document.body });
install();
