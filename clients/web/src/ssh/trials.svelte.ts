import type { Client } from '@ptyline/client';
import { toPtylineError } from '@ptyline/protocol';
import { SvelteMap } from 'svelte/reactivity';
import { withHostKey } from './host-key.ts';

export interface Trial {
  state: 'trying' | 'good' | 'bad';
  text: string;
}

/** The latest login to each profile, by its id. */
export class Trials {
  readonly latest = new SvelteMap<string, Trial>();
  readonly #client: Client;

  constructor(client: Client) {
    this.#client = client;
  }

  test(profile: string): Promise<void> {
    return this.attempt(profile, () => withHostKey(this.#client, () => this.#client.call('ssh.test', { profile })));
  }

  /** One at a time for each profile. */
  async attempt(profile: string, logIn: () => Promise<unknown>): Promise<void> {
    if (this.latest.get(profile)?.state === 'trying') return;
    const trying: Trial = { state: 'trying', text: 'Logging in…' };
    this.latest.set(profile, trying);
    const result = await logIn().then(
      (): Trial => ({ state: 'good', text: 'The login works.' }),
      (error: unknown): Trial => ({
        state: 'bad',
        text: toPtylineError(error).message.replace(/with: ptyline ssh edit .*/, 'with Edit.'),
      }),
    );
    if (this.latest.get(profile) === trying) this.latest.set(profile, result);
  }
}
