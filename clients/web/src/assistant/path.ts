import { withQuery } from '../address.ts';
import { roomPath } from '../room/path.ts';

/** A workspace's conversations as a page, open at one of them. */
export function chatPath(workspace: string, conversation?: string): string {
  return withQuery(roomPath(workspace).replace('/w/', '/chat/'), { conversation });
}
