import type { LinkHandlers, SSH_CALLS } from '@ptyline/protocol';
import { userConfig } from './config.ts';
import { listHosts } from './listing.ts';
import type { Ssh } from './ssh.ts';

export function sshHandlers(ssh: Ssh): LinkHandlers<typeof SSH_CALLS> {
  return {
    'ssh.test': async (input) => (await ssh.check(input.ssh), {}),
    'ssh.trust': async (input) => ({ added: await ssh.trust(input.ssh, input.fingerprint) }),
    'ssh.drop': async ({ profiles, cut }) => (await Promise.all(profiles.map((id) => ssh.drop(id, cut))), {}),
    async 'ssh.hosts'() {
      const file = userConfig(ssh.options.config);
      return { file, hosts: await listHosts(file) };
    },
  };
}
