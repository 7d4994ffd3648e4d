/** Run by faults.test.ts among mounts of its own and without privileges. It prints how each act ended on each disk. */
import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { LocalDisk } from '@ptyline/files';
import { sftpDisk } from '../support/sftp.ts';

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
