/** Run by faults.test.ts among mounts of its own and without privileges. It prints how each act ended on each disk. */
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { LocalDisk, Receiver, sendFrom } from '@ptyline/files';
import { copy } from '@ptyline/protocol';
import { sftpDisk } from '../support/sftp.ts';

/** Copies a tree to a disk that is too full, and again once there is room. */
async function copyTwice(disk) {
  const send = (path) =>
    copy({
      openSource: () => sendFrom(disk, { path, recursive: true }),
      openSink: (terms) =>
        Receiver.open(disk, { path: 'small/copy', name: path, force: false, source: path, ...terms }),
    }).then(({ failures }) => failures.map(({ error }) => error.message));
  const whole = () => fs.readdirSync('small/copy').filter((name) => !name.startsWith('.'));
  fs.mkdirSync('pair', { recursive: true });
  fs.writeFileSync('pair/empty', '');
  for (const path of ['pair/file', 'small/ballast']) fs.writeFileSync(path, Buffer.alloc(1.5e6));
  const first = [await send('pair'), whole()];
  fs.rmSync('small/ballast');
  const second = [await send('pair'), fs.readdirSync('small/copy')];
  const closed = await send('closed');
  fs.rmSync('small/copy', { recursive: true });
  return { first, second, closed };
}

async function tryAll(disk) {
  const put = async (path, size) => {
    const staged = await disk.stage(path, { force: true, resume: 'key' });
    await staged.write(Buffer.alloc(size));
    await staged.commit();
  };
  const outcome = (work) =>
    work.then(
      () => 'done',
      ({ code, message }) => `${code} ${message}`,
    );
  const listed = (path) => fs.readdirSync(path, { recursive: true }).sort();
  for (const path of ['tree', 'large', 'small/tree']) fs.rmSync(path, { recursive: true, force: true });
  fs.writeFileSync('small/old', 'old');
  fs.mkdirSync('tree/sub', { recursive: true });
  fs.writeFileSync('tree/sub/file', 'text', { mode: 0o640 });
  fs.utimesSync('tree/sub/file', 1e9, 1e9);
  fs.symlinkSync('sub/file', 'tree/link');
  fs.mkdirSync('large');
  fs.writeFileSync('large/file', Buffer.alloc(3e6));
  const skipped = [];
  for await (const { error } of disk.walk('closed')) if (error) skipped.push(error.message);
  return {
    copied: await copyTwice(disk),
    full: await outcome(put('small/old', 3e6)),
    readOnly: [await outcome(put('frozen/new', 1)), await outcome(disk.mkdir('frozen/new'))],
    denied: [
      await outcome(buffer(disk.read('closed/file'))),
      await outcome(put('closed/directory/new', 1)),
      ...skipped,
    ],
    bound: await outcome(disk.list('bound')),
    tooLarge: await outcome(disk.move('large', 'small')),
    moved: await outcome(disk.move('tree', 'small')),
    small: listed('small'),
    old: fs.readFileSync('small/old', 'utf8'),
    file: await disk.find('small/tree/link', { follow: true }),
    left: ['tree', 'large/file'].filter((path) => fs.existsSync(path)),
  };
}

const home = process.cwd();
const sftp = await sftpDisk(home);
const local = await tryAll(new LocalDisk({ home, offLimits: ['state'] }));
console.log(JSON.stringify({ local, sftp: await tryAll(sftp) }));
sftp.close();
