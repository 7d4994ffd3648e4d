import { recall, store } from '../state/stored.ts';

/*
 * A view's id carries its lease over a reload. It is stored only while no view uses it: a duplicated tab gets a copy of
 * the storage, and attaching with the same id would end the first tab's view.
 */

export function hasViewId(session: string): boolean {
  return recall('sessionStorage', `view.${session}`) !== null;
}

export function takeViewId(session: string): string | undefined {
  const id = recall('sessionStorage', `view.${session}`);
  store('sessionStorage', `view.${session}`, null);
  return id ?? undefined;
}

export function leaveViewId(session: string, id: string): void {
  store('sessionStorage', `view.${session}`, id);
}
