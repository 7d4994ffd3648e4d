/** Changes the keyring's file, which is all that it takes: a running relay reads that again by itself. */
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { PtylineError } from '@ptyline/protocol';
import { writeJson, type KeyRotation, type RelayLaunch } from '@ptyline/system';
import { newKeys, readKeyringFile, type KeyringFile } from './keyring-file.ts';
import { findKeyring } from './keyring.ts';
import { readSettings } from './settings.ts';

export const rotateKeys: KeyRotation['rotateKeys'] = (where, delay) => {
  const added = { ...newKeys(), from: new Date(Date.now() + delay).toISOString() };
  const path = rewrite(where, (file) => ({ ...file, format: 2, later: [...(file.later ?? []), added] }));
  return { path, id: added.id, from: added.from };
};

export const retireKeys: KeyRotation['retireKeys'] = (where) => {
  let retired = 0;
  const path = rewrite(where, (file) => {
    const [earlier, newest] = [file.later?.slice(0, -1) ?? [], file.later?.at(-1)];
    if (!newest)
      throw new PtylineError(
        'conflict',
        'The keyring has only its first keys. Add new ones with: ptyline keyring rotate',
      );
    if (Date.parse(newest.from) > Date.now())
      throw new PtylineError('conflict', `The newest keys come into use at ${newest.from}. Try again after that.`);
    retired = [file, ...earlier].filter(({ signing }) => signing !== null).length;
    return { ...file, signing: null, later: [...earlier.map((keys) => ({ ...keys, signing: null })), newest] };
  });
  return { path, retired };
};

function rewrite(
  { home, env }: Pick<RelayLaunch, 'home' | 'env'>,
  changed: (file: KeyringFile) => KeyringFile,
): string {
  const { keyring } = readSettings({ home, env, port: undefined, listen: undefined, publicUrl: undefined });
  findKeyring(keyring);
  const path = realpathSync(keyring);
  if (statSync(path).uid !== process.getuid?.())
    throw new PtylineError(
      'forbidden',
      `${path} is another OS user's. Run this as them, so that they can still read it.`,
    );
  writeJson(path, changed(readKeyringFile(readFileSync(path, 'utf8'))));
  return path;
}
