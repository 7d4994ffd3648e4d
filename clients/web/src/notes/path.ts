import { roomPath } from '../room/path.ts';

export function notesPath(workspace: string): string {
  return roomPath(workspace).replace('/w/', '/notes/');
}
