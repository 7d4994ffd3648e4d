import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { SftpDisk } from '@ptyline/files';
import { buildSync } from 'esbuild';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { sftpDisk, sized } from '../support/sftp.ts';

let home;
beforeEach(() => void (home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'disk-')))));
afterEach(() => fs.rmSync(home, { recursive: true }));

async function server(options?) {
  const disk = await sftpDisk(home, options);
  onTestFinished(() => disk.close());
  return disk;
}

const MOUNTS = `
  mkdir small frozen state bound closed; mkdir -m 0 closed/directory; touch closed/file; chmod 0 closed/file
  mount -t tmpfs -o size=2m none small; mount -t tmpfs -o ro none frozen; mount --bind state bound
  setpriv --bounding-set=-all --inh-caps=-all "$0" script.mjs; rmdir closed/directory`;

// Mounts need a Linux that gives users namespaces.
test.runIf(spawnSync('unshare', ['-rm', 'true']).status === 0)(
  'a full or read-only disk and a lack of permission are named, and a move crosses file systems',
  () => {
    const entryPoints = [join(import.meta.dirname, 'bad-disks.ts')];
    buildSync({ entryPoints, bundle: true, platform: 'node', format: 'esm', outfile: join(home, 'script.mjs') });
    const printed = execFileSync('unshare', ['-rm', 'sh', '-ec', MOUNTS, process.execPath], { cwd: home });
    const { local, sftp } = JSON.parse(String(printed));
    const like = (pattern) => expect.stringMatching(pattern);
    for (const outcomes of [local, sftp])
      expect(outcomes).toMatchObject({
        copied: {
          first: [[like(/small\/copy\/file: the disk is full/)], ['empty']],
          second: [[], ['empty', 'file']],
          closed: Array(2).fill(like(/closed\/.*: permission denied/)),
        },
        full: like(/^disk_full .*small\/old: the disk is full/),
        readOnly: Array(2).fill(like(/^forbidden .*frozen\/new: the disk is read-only/)),
        denied: Array(3).fill(like(/closed\/.*: permission denied/)),
        tooLarge: like(/^disk_full Nothing was moved.*small\/large\/file: the disk is full/),
        moved: 'done',
        small: ['old', 'tree', 'tree/link', 'tree/sub', 'tree/sub/file'],
        old: 'old',
        file: { size: 4, mode: 0o640, modified: 1e12 },
        left: ['large/file'],
      });
    expect(local.bound).toContain('off limits');
  },
);

test('a dropped link fails what is under way, and the next one takes up the partial', async () => {
  const first = await server();
  const staged = await first.stage('file', { resume: 'key' });
  await staged.write(Buffer.from('half '));
  await buffer(staged.read());
  process.kill(first.pid, 'SIGSTOP');
  const underWay = Promise.allSettled([first.list(''), staged.commit()]);
  first.cut();
  expect((await underWay).map(({ reason }) => reason.code)).toEqual(['ssh_failed', 'ssh_failed']);
  expect([first.closed, fs.existsSync(join(home, 'file'))]).toEqual([true, false]);
  const resumed = await (await server()).stage('file', { resume: 'key' });
  await resumed.write(Buffer.from('whole'));
  await resumed.commit();
  expect(fs.readFileSync(join(home, 'file'), 'utf8')).toBe('half whole');
});

test('a listing with names that no file can have is refused, and a name that comes twice counts once', async () => {
  for (const name of ['other', 'swap']) fs.writeFileSync(join(home, name), '');
  let name;
  const disk = await server({
    answer(packet) {
      const at = packet.indexOf(sized('swap'));
      return at < 0 ? packet : Buffer.concat([packet.subarray(0, at), sized(name), packet.subarray(at + 8)]);
    },
  });
  for (name of ['../up', '/etc/x', '', 'a\0b'])
    await expect(disk.walk('').next()).rejects.toThrow('no file can be named');
  for (name of ['..', 'other']) expect((await disk.list('')).entries).toMatchObject([{ name: 'other' }]);
});

test.each([
  ['text from a start-up file', Buffer.from('Welcome\x1b[2J\n'), `printed "$'Welcome\\x1b[2J'"`],
  ['a packet of 4 GB', Buffer.concat([sized(Buffer.from([2, 0, 0, 0, 3])), Buffer.alloc(5, 0xff)]), 'not SFTP'],
  ['a packet that is cut short', sized(Buffer.from([2, 0])), 'not SFTP'],
])('a server that sends %s is given up', async (_, bytes, said) => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  input.write(bytes);
  const pipe = { name: 'server', input, output, whyEnded: () => new Promise(() => {}), close: () => input.destroy() };
  await expect(SftpDisk.open(pipe)).rejects.toThrow(said);
  expect(input.destroyed).toBe(true);
});
