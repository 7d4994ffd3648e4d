import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fresh, OPERATORS, rig } from './cast.ts';

function existing() {
  const path = fresh();
  writeFileSync(join(rig.directory, path), 'text');
  return { place: 'rig', path };
}
const operators = { may: [...OPERATORS, 'auto'], hides: true };

export default {
  // The same upload replaces the last, so these stay under the limit on transfers at once.
  'transfer.upload': { ...operators, input: () => ({ place: 'rig', path: 'uploaded' }) },
  'transfer.download': { ...operators, input: existing },
  'file.copy': { ...operators, input: () => ({ ...existing(), to: fresh() }) },
};
