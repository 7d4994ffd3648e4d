// UNBUILT: these are the interfaces, and mask nothing yet.
import type { Entry } from '../entries.ts';

/** The well-known token shapes, and a workspace's own patterns. */
export class Masks {
  /** Throws `invalid_input`, naming the pattern, for one that cannot be used. */
  constructor(_patterns: readonly string[] = []) {}

  /** The same text, with each secret masked. */
  apply(text: string): string {
    return text;
  }
}

/** Masks a stream of entries. Positions and lengths stay, though an entry may come out in several parts. */
export class Masker {
  constructor(_masks: Masks) {}

  /** The entries that are now final. A new masker could take over from the end of any of them. */
  push(entry: Entry): Entry[] {
    return [entry];
  }

  /** What it holds back, masked as if whatever may be the start of a secret were one. It goes on holding it. */
  held(): Entry[] {
    return [];
  }

  end(): Entry[] {
    return [];
  }
}
