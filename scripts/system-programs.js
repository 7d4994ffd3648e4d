// Makes sure that the system programs for the tests or the benchmark are there: node scripts/system-programs.js test|bench|chaos
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { machine } from 'node:os';
import { delimiter, join } from 'node:path';

/** It gives a test's sshd a user that the system does not have. */
const NSS_WRAPPER = process.platform === 'linux' ? [{ program: 'libnss_wrapper.so', apt: 'libnss-wrapper' }] : [];

const PROGRAMS = {
  test: [
    { program: 'chromium', apt: 'chromium', brew: 'chromium' },
    // It draws pages as Chromium does, at two thirds of the CPU. Only Linux has a package of it.
    ...(process.platform === 'linux' ? [{ program: 'chromium-headless-shell', apt: 'chromium-headless-shell' }] : []),
    { program: 'initdb', apt: 'postgresql', brew: 'postgresql' },
    { program: 'tmux', apt: 'tmux', brew: 'tmux' },
    { program: 'vim', apt: 'vim', brew: 'vim' },
    { program: 'zsh', apt: 'zsh', brew: 'zsh' },
    { program: 'fish', apt: 'fish', brew: 'fish' },
    { program: 'nginx', apt: 'nginx', brew: 'nginx' },
    { program: 'redis-server', apt: 'redis-server', brew: 'redis' },
    { program: 'python3', apt: 'python3', brew: 'python' },
    { program: 'curl', apt: 'curl', brew: 'curl' },
    { program: 'less', apt: 'less', brew: 'less' },
    { program: 'top', apt: 'procps' },
    { program: 'openssl', apt: 'openssl', brew: 'openssl' },
    ...(process.platform === 'linux' ? [{ program: 'systemd-analyze', apt: 'systemd' }] : []),
    { program: 'git', apt: 'git', brew: 'git' },
    { program: 'asciinema', apt: 'asciinema', brew: 'asciinema' },
    { program: 'sshd', apt: 'openssh-server', brew: 'openssh' },
    { program: 'ssh', apt: 'openssh-client', brew: 'openssh' },
    ...NSS_WRAPPER,
  ],
  chaos: [
    { program: 'initdb', apt: 'postgresql', brew: 'postgresql' },
    { program: 'nginx', apt: 'nginx', brew: 'nginx' },
    { program: 'redis-server', apt: 'redis-server', brew: 'redis' },
  ],
  bench: [
    { program: 'chromium', apt: 'chromium', brew: 'chromium' },
    { program: 'sshd', apt: 'openssh-server', brew: 'openssh' },
    { program: 'ssh', apt: 'openssh-client', brew: 'openssh' },
    ...NSS_WRAPPER,
    { program: 'tmux', apt: 'tmux', brew: 'tmux' },
    { program: 'ps', apt: 'procps' },
    { program: 'initdb', apt: 'postgresql', brew: 'postgresql' },
  ],
};

/** Debian keeps server programs off the PATH. */
function directories() {
  const postgres = existsSync('/usr/lib/postgresql')
    ? readdirSync('/usr/lib/postgresql').map((version) => `/usr/lib/postgresql/${version}/bin`)
    : [];
  const libraries = ['/usr/lib', '/usr/lib64', `/usr/lib/${machine()}-linux-gnu`];
  return [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', ...postgres, ...libraries];
}

const has = (program) => directories().some((directory) => existsSync(join(directory, program)));
const missing = () => PROGRAMS[process.argv[2]].filter(({ program }) => !has(program));
const succeeds = ([file, ...args], stdio = ['ignore', 2, 2]) => spawnSync(file, args, { stdio }).status === 0;

if (missing().length > 0 && has('apt-get')) {
  const asRoot = process.getuid() === 0 ? [] : succeeds(['sudo', '-n', 'true'], 'ignore') ? ['sudo', '-n'] : null;
  const apt = (...args) => succeeds([...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args]);
  if (asRoot && apt('update')) apt('install', '-y', '--no-install-recommends', ...missing().map((each) => each.apt));
}

const left = missing();
if (left.length > 0) {
  const line =
    process.platform === 'darwin'
      ? `brew install ${left.map((each) => each.brew ?? each.program).join(' ')}`
      : `sudo apt-get install ${left.map((each) => each.apt).join(' ')}`;
  console.error(`This needs ${left.map((each) => each.program).join(', ')}. Install with:\n\n  ${line}\n`);
  process.exit(1);
}
