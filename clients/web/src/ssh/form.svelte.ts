import type { Client } from '@ptyline/client';
import { formatSshAddress, parseSshAddress, type SshProfile } from '@ptyline/protocol';
import type { Where } from './where.svelte.ts';

/** A profile as it is being written. */
export class ProfileForm {
  name = $state('');
  address = $state('');
  jump = $state('');
  identity = $state('');
  kind = $state<'none' | 'password' | 'passphrase'>('none');
  secret = $state('');
  readonly #before: SshProfile | null;
  readonly #where: Where;

  constructor(before: SshProfile | null, where: Where) {
    this.#before = before;
    this.#where = where;
    if (!before) return;
    [this.name, this.address] = [before.name, formatSshAddress(before)];
    [this.jump, this.identity, this.kind] = [before.jump ?? '', before.identity ?? '', before.secret ?? 'none'];
  }

  /** The stored secret stays only with the settings that it was given for. */
  get keepsSecret(): boolean {
    const before = this.#before;
    return (
      before?.secret === this.kind &&
      this.address.trim() === formatSshAddress(before) &&
      this.jump.trim() === (before.jump ?? '') &&
      this.#where.host === before.host &&
      (this.kind === 'password' || this.identity.trim() === (before.identity ?? ''))
    );
  }

  save(client: Client): Promise<SshProfile> {
    const { host, workspace } = this.#where;
    const settings = {
      name: this.name.trim() || undefined,
      ...parseSshAddress(this.address),
      jump: this.jump.trim() || null,
      identity: this.identity.trim() || null,
      ...(this.kind !== 'none' && this.secret && { [this.kind]: this.secret }),
    };
    if (!this.#before) return client.call('ssh.add', { ...settings, host, workspace });
    return client.call('ssh.edit', {
      ...settings,
      profile: this.#before.id,
      host: host === this.#before.host ? undefined : host,
      forgetSecret: this.kind === 'none',
    });
  }
}
