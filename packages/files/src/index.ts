export { Disk, LocalDisk, type DiskOptions } from './disk.ts';
export type { Stretch } from './reading.ts';
export { PartlyRemoved } from './removing.ts';
export type { SftpPipe } from './sftp/channel.ts';
export { SftpDisk } from './sftp/disk.ts';
export type { Staged, StageOptions } from './staged.ts';
export type { TreeOptions, TreeWriter } from './tree.ts';
export type { Attributes, Stat } from './volume.ts';
export type { Walked } from './walk.ts';
