/** Sets of things by a key, so that finding one key's costs nothing for the others'. */
export class Groups<T> {
  readonly #groups = new Map<string, Set<T>>();

  of(key: string): T[] {
    return [...(this.#groups.get(key) ?? [])];
  }

  add(key: string, member: T): void {
    this.#groups.set(key, (this.#groups.get(key) ?? new Set<T>()).add(member));
  }

  delete(key: string, member: T): void {
    const group = this.#groups.get(key);
    if (group?.delete(member) && group.size === 0) this.#groups.delete(key);
  }
}
