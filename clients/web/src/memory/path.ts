import { roomPath } from '../room/path.ts';

export function memoryPath(workspace: string): string {
  return roomPath(workspace).replace('/w/', '/memory/');
}
