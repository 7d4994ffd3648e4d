import { loadFont } from '../terminal/font.ts';

export const loadSessionPage = withFont(() => import('./SessionPage.svelte'));
export const loadReviewPage = withFont(() => import('../review/ReviewPage.svelte'));
export const loadRoomPage = withFont(() => import('../room/RoomPage.svelte'));

/** For a page that draws a terminal, whose font must be there first. */
export function withFont<Module>(load: () => Promise<Module>): () => Promise<Module> {
  return async () => (await Promise.all([load(), loadFont()]))[0];
}
