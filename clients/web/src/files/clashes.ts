import type { Client } from '@ptyline/client';
import { joinPath, type FileEntry } from '@ptyline/protocol';
import { mount, unmount } from 'svelte';
import type { Chosen } from './chosen.ts';
import ClashDialog from './ClashDialog.svelte';
import { find } from './disk.ts';
import { numbered } from './names.ts';
import type { Place } from './place.ts';

/** Names that are looked up side by side. */
const AT_ONCE = 8;

export interface Answer {
  choice: 'skip' | 'both' | 'replace';
  /** It holds for the other names that are taken. */
  all: boolean;
}

export type Settled = Chosen & { force: boolean };

/** Asks about each name that is taken, before anything is sent. It gives what is to be uploaded, or null to cancel. */
export async function settleNames(
  client: Client,
  place: Place,
  directory: string,
  chosen: Chosen[],
): Promise<Settled[] | null> {
  const look = (name: string): Promise<FileEntry | null> => find(client, place, joinPath(directory, name));
  const there: (FileEntry | null)[] = [];
  for (let at = 0; at < chosen.length; at += AT_ONCE)
    there.push(...(await Promise.all(chosen.slice(at, at + AT_ONCE).map(({ name }) => look(name)))));

  const settled: Settled[] = [];
  const used = (name: string): boolean => settled.some((each) => each.name === name);
  let standing: Answer['choice'] | undefined;
  for (const [index, each] of chosen.entries()) {
    const [old, folder] = [there[index], Array.isArray(each.content)];
    let choice: Answer['choice'] | undefined = used(each.name) || (old && each.unnamed) ? 'both' : undefined;
    if (old && !choice) {
      const replaceable = folder ? old.kind === 'directory' : old.kind === 'file' || old.kind === 'symlink';
      choice = standing === 'replace' && !replaceable ? undefined : standing;
      if (!choice) {
        const others = there.slice(index + 1).filter(Boolean).length;
        const answer = await ask({ old, where: `${place.name}:${directory}`, replaceable, others });
        if (!answer) return null;
        choice = answer.choice;
        if (answer.all) standing = choice;
      }
    }
    let { name } = each;
    if (choice === 'both')
      for (let number = 2; used(name) || chosen.some((other) => other.name === name) || (await look(name)); number++)
        name = numbered(each.name, number);
    if (choice !== 'skip') settled.push({ ...each, name, force: choice === 'replace' });
  }
  return settled;
}

function ask(about: { old: FileEntry; where: string; replaceable: boolean; others: number }): Promise<Answer | null> {
  return new Promise((resolve) => {
    const onanswer = (answer: Answer | null): void => void unmount(dialog).then(() => resolve(answer));
    const dialog = mount(ClashDialog, { target: document.body, props: { ...about, onanswer } });
  });
}
