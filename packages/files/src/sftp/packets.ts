/** SFTP version 3 (draft-ietf-secsh-filexfer-02), with the extensions of OpenSSH's PROTOCOL file. */
import { pathFromBytes, pathToBytes, PtylineError } from '@ptyline/protocol';
import { kindOf, type Attributes, type Stat } from '../volume.ts';

export const ASK = {
  init: 1,
  open: 3,
  close: 4,
  read: 5,
  write: 6,
  lstat: 7,
  fstat: 8,
  setstat: 9,
  fsetstat: 10,
  opendir: 11,
  readdir: 12,
  remove: 13,
  mkdir: 14,
  rmdir: 15,
  realpath: 16,
  rename: 18,
  readlink: 19,
  symlink: 20,
  extended: 200,
} as const;
export const ANSWER = {
  version: 2,
  status: 101,
  handle: 102,
  data: 103,
  name: 104,
  attrs: 105,
  extended: 201,
} as const;

const HAS = { size: 1, owner: 2, mode: 4, times: 8, extended: 0x8000_0000 };

/** A number is 32 bits and a bigint 64. Text and bytes follow their length. */
export type Field = number | bigint | string | Uint8Array;

export const garbled = (): PtylineError =>
  new PtylineError('ssh_failed', 'The SFTP server sent something that is not SFTP. Nothing more was asked of it.');

/** The last field is not copied if it is bytes, since that is where a write has its data. */
export function encode(type: number, fields: Field[]): Uint8Array[] {
  const values = fields.map((field) => (typeof field === 'string' ? pathToBytes(field) : field));
  const sizeOf = (value: (typeof values)[number]): number =>
    typeof value === 'number' ? 4 : typeof value === 'bigint' ? 8 : 4 + value.length;
  const length = values.reduce<number>((sum, value) => sum + sizeOf(value), 1);
  const last = values.at(-1);
  const tail = last instanceof Uint8Array && last.length > 4096 ? last : null;
  const head = Buffer.allocUnsafe(4 + length - (tail?.length ?? 0));
  let at = head.writeUInt8(type, head.writeUInt32BE(length));
  for (const value of values) {
    if (typeof value === 'bigint') at = head.writeBigUInt64BE(value, at);
    else at = head.writeUInt32BE(typeof value === 'number' ? value : value.length, at);
    if (typeof value !== 'object' || value === tail) continue;
    head.set(value, at);
    at += value.length;
  }
  return tail ? [head, tail] : [head];
}

export function attributeFields({ mode, modified }: Attributes): Field[] {
  const seconds = (time: number): number => Math.min(0xffff_ffff, Math.max(0, Math.floor(time / 1000)));
  return [
    (mode === undefined ? 0 : HAS.mode) | (modified === undefined ? 0 : HAS.times),
    ...(mode === undefined ? [] : [mode]),
    ...(modified === undefined ? [] : [seconds(Date.now()), seconds(modified)]),
  ];
}

export const ownerFields = ({ uid, gid }: NonNullable<Stat['owner']>): Field[] => [HAS.owner, uid, gid];

/** Reads the fields of one packet, and never past its end. */
export class Fields {
  readonly #packet: Buffer;
  #at = 0;

  constructor(packet: Buffer) {
    this.#packet = packet;
  }

  get ended(): boolean {
    return this.#at >= this.#packet.length;
  }

  byte(): number {
    return this.#packet.readUInt8(this.#take(1));
  }

  int(): number {
    return this.#packet.readUInt32BE(this.#take(4));
  }

  long(): bigint {
    return this.#packet.readBigUInt64BE(this.#take(8));
  }

  bytes(): Buffer {
    return this.#packet.subarray(this.#take(this.int()), this.#at);
  }

  text(): string {
    return pathFromBytes(this.bytes());
  }

  stat(): Stat {
    const has = this.int();
    const size = has & HAS.size ? Math.min(Number(this.long()), Number.MAX_SAFE_INTEGER) : 0;
    const owner = has & HAS.owner ? { uid: this.int(), gid: this.int() } : null;
    const mode = has & HAS.mode ? this.int() : 0;
    const [, modified = 0] = has & HAS.times ? [this.int(), this.int()] : [];
    for (let left = has & HAS.extended ? 2 * this.int() : 0; left > 0; left--) this.bytes();
    return { kind: kindOf(mode), size, mode: mode & 0o7777, modified: modified * 1000, owner, id: null };
  }

  #take(length: number): number {
    if (this.#at + length > this.#packet.length) throw garbled();
    return (this.#at += length) - length;
  }
}
