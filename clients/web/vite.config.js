import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [svelte()],
  // One build serves under any base path.
  base: './',
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    // The relay's content security policy allows no data: fonts.
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: { index: 'index.html', sw: 'worker/sw.ts' },
      output: {
        // A service worker's address is its identity, and sets the paths that it serves.
        entryFileNames: ({ name }) => (name === 'sw' ? 'sw.js' : 'assets/[name]-[hash].js'),
        // Each takes its imports with it. Left alone, the way to a terminal is 30 files, which HTTP/1.1 fetches six at a time.
        codeSplitting: {
          groups: [
            { name: 'app', test: /\/src\/(main\.ts|sharing\/JoinPage\.svelte)$/, priority: 1 },
            { name: 'terminal', test: /\/(SessionPage|GuestPage)\.svelte$/ },
          ],
        },
      },
    },
  },
});
