import { spawn } from 'node:child_process';
import type { SftpPipe } from '@ptyline/files';
import { PtylineError, type SshDial } from '@ptyline/protocol';
import { failed, tidy } from '../ssh/explain.ts';
import type { Ssh } from '../ssh/ssh.ts';

const MOST_SAID = 16 * 1024;
/** The server has no such subsystem, or names a program that its shell cannot find. */
const NO_SFTP = /subsystem request failed|sftp-server: .*(not found|No such file)/;

/** Starts a profile's SFTP server over its shared connection. */
export async function startSftp(ssh: Pick<Ssh, 'prepare'>, dial: SshDial): Promise<SftpPipe> {
  const prepared = await ssh.prepare(dial, { shared: true, options: ['-s'] });
  const child = spawn(prepared.file, [...prepared.args, 'sftp'], { env: prepared.env, detached: true });
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (said = (said + text).slice(-MOST_SAID)));
  child.on('error', (error) => (said += error.message));
  const ended = new Promise<number | null>((resolve) => child.on('close', resolve)).finally(() => prepared.done());
  return {
    name: dial.name,
    input: child.stdout,
    output: child.stdin,
    async whyEnded(started) {
      const code = await ended;
      const cause = prepared.explain(said);
      // Over a shared connection, ssh may end without a word when the server refuses the subsystem.
      if (NO_SFTP.test(said) || (!started && !cause && code !== null))
        return new PtylineError(
          'ssh_failed',
          `${dial.name} has no SFTP${said.trim() && ` (${tidy(said)})`}, which files need. Add "Subsystem sftp internal-sftp" to its sshd_config, or use: ptyline ssh run`,
        );
      return cause ?? failed(dial, 'the connection was cut');
    },
    close() {
      child.stdin.destroy();
      child.stdout.destroy();
      child.kill();
    },
  };
}
