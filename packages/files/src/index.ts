export { Disk, LocalDisk } from './disk.ts';
export type { Stretch } from './reading.ts';
export { PartlyRemoved } from './removing.ts';
export type { SftpPipe } from './sftp/channel.ts';
export { SftpDisk } from './sftp/disk.ts';
export { Receiver } from './transfer/receiver.ts';
export { newSha256, sendFrom } from './transfer/sending.ts';
export type { Attributes } from './volume.ts';
