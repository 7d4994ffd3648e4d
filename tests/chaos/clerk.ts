import { Worker } from './worker.ts';

/** An admin who makes numbered changes at the relay, and notes the audit log's head after each. */
export class Clerk extends Worker {
  /** Each is `{ name, acknowledged, refusal }`. */
  changes = [];
  heads = new Set();

  pause() {
    return this.random.between(500, 1500);
  }

  async step() {
    const change = { name: `change-${this.changes.length + 1}`, acknowledged: false, refusal: null };
    this.changes.push(change);
    try {
      change.acknowledged = (await this.persist('workspace.create', { name: change.name }, change.name)) !== null;
    } catch (error) {
      change.refusal = error.message;
      throw error;
    }
    this.heads.add((await this.client.call('audit.head', {})).head);
    this.done++;
  }
}
