/**
 * What a person does in a chat, one thing at a time. A question is asked with what was chosen before it, or not at all.
 * A choice goes to the conversation that a question began, and is made even if that question failed.
 */
export class Sequence {
  /** The last thing that the relay has yet to take. */
  #underWay: Promise<unknown> | undefined;

  add(kind: 'choice' | 'question', work: () => Promise<unknown>): Promise<unknown> {
    const result = this.#underWay?.then(work) ?? work();
    const awaited = (this.#underWay = kind === 'choice' ? result : result.catch(() => undefined));
    return result.finally(() => this.#underWay === awaited && (this.#underWay = undefined));
  }
}
