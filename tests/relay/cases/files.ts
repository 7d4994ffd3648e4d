import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fresh, OPERATORS, rig } from './cast.ts';

const place = 'rig';
const free = () => ({ place, path: fresh() });
function existing() {
  const input = free();
  writeFileSync(join(rig.directory, input.path), 'text');
  return input;
}
const operators = { may: [...OPERATORS, 'auto'], hides: true };

export default {
  'file.stat': { ...operators, input: existing },
  'file.list': { ...operators, input: () => ({ place }) },
  'file.read': { ...operators, input: existing },
  'file.write': { ...operators, input: () => ({ ...free(), data: 'text' }) },
  'file.mkdir': { ...operators, input: free },
  'file.remove': { ...operators, input: existing },
  'file.move': { ...operators, input: () => ({ ...existing(), to: fresh() }) },
};
