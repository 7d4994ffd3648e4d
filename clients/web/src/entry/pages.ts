import type { Component } from 'svelte';

/** The pages that stand outside the app's frame, and see to signing in themselves. */
export const ENTRY_PAGES: Partial<Record<string, () => Promise<{ default: Component<{ code: string }> }>>> = {
  '/device': () => import('./DevicePage.svelte'),
  '/invite': () => import('./InvitePage.svelte'),
  '/join': () => import('../sharing/JoinPage.svelte'),
  '/signin': () => import('./LinkPage.svelte'),
  '/sso': () => import('./SsoPage.svelte'),
};
