import type { Client } from '@ptyline/client';
import { toPtylineError, type AuditRow } from '@ptyline/protocol';

export interface AuditFilter {
  session: string;
  actor: string;
  action: string;
  outcome: '' | AuditRow['outcome'];
  /** How far back to look, in milliseconds; 0 for all time. */
  within: number;
}

const PAGE = 50;

/** The audit rows that match a filter, newest first, a page at a time. */
export class AuditTrail {
  rows = $state.raw<AuditRow[]>([]);
  loaded = $state(false);
  busy = $state(false);
  more = $state(false);
  error = $state<string | null>(null);
  readonly #client: Client;
  #turn = 0;

  constructor(client: Client) {
    this.#client = client;
  }

  /** Fetches the page that follows `shown`; with none, the first. */
  async load(filter: AuditFilter, shown: AuditRow[] = []): Promise<void> {
    const turn = ++this.#turn;
    this.busy = true;
    try {
      const rows = await this.#client.call('audit.list', {
        session: filter.session.trim() || undefined,
        actor: filter.actor.trim() || undefined,
        action: filter.action.trim() || undefined,
        outcome: filter.outcome || undefined,
        since: filter.within ? ago(filter.within) : undefined,
        before: shown.at(-1)?.id,
        limit: PAGE + 1,
      });
      if (turn !== this.#turn) return;
      this.more = rows.length > PAGE;
      this.rows = [...shown, ...rows.slice(-PAGE).reverse()];
      this.loaded = true;
      this.error = null;
    } catch (error) {
      if (turn !== this.#turn) return;
      this.error = toPtylineError(error).message;
    }
    this.busy = false;
  }
}

function ago(ms: number): string {
  return new Date(Date.now() - ms).toISOString();
}
