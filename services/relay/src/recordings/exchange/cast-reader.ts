import { PtylineError } from '@ptyline/protocol';
import { JSONParser } from '@streamparser/json';
import { CastEvents, Malformed, type CastEvent, type CastHeader } from './cast-events.ts';

const MiB = 1024 * 1024;
/** Bytes of one event, or of a header. asciinema's own are under 1 MiB. */
const LONGEST_VALUE = 16 * MiB;
/** Bytes of version 1's frames that may come before its size, as they do when the keys are sorted. */
const MOST_HELD = 64 * MiB;
const [LF, CR] = [0x0a, 0x0d];
const NOT_JSON = 'it is not JSON in UTF-8';

const decoder = new TextDecoder('utf-8', { fatal: true });

/**
 * Reads asciicast v1, v2 or v3 as it arrives. The first JSON value, which is all of a v1 file, is parsed as a stream,
 * however it is laid out. What follows is a value to a line.
 */
export class CastReader {
  readonly #cast = new CastEvents();
  readonly #fields: Record<string, unknown> = {};
  readonly #first = new JSONParser({
    paths: ['version', 'width', 'height', 'term', 'timestamp', 'stdout.*'].map((path) => `$.${path}`),
    keepStack: false,
  });
  #events: CastEvent[] = [];
  #line = 1;
  /** A CRLF can arrive in two parts. */
  #lastByte = 0;
  #parts: Uint8Array[] = [];
  /** Bytes since the last whole value, and in all. */
  #pending = 0;
  #read = 0;
  /** The number of a line that stops short. That is a cut if nothing follows. */
  #unfinished: number | null = null;
  /** Zeros have come, as a crash leaves them at a file's end. That is a cut too. */
  #padded = false;

  constructor() {
    this.#first.onValue = ({ key, value }) => {
      this.#pending = 0;
      if (typeof key === 'string') return void (this.#fields[key] = value);
      if (!this.header && ['version', 'width', 'height'].every((field) => field in this.#fields))
        this.#cast.begin(this.#fields);
      this.#events.push(this.#cast.frame(value));
    };
  }

  /** It is known before any event is given. */
  get header(): CastHeader | null {
    return this.#cast.header;
  }

  get warnings(): string[] {
    return [...this.#cast.warnings];
  }

  push(given: Uint8Array): CastEvent[] {
    const bytes = given.subarray(0, given.findLastIndex((byte) => byte !== 0) + 1);
    return this.#naming(() => {
      if (this.#padded && bytes.length > 0) throw new Malformed(NOT_JSON);
      this.#padded ||= bytes.length < given.length;
      for (let [from, to] = [0, 0]; from < bytes.length; from = ++to) {
        while (to < bytes.length && bytes[to] !== LF && bytes[to] !== CR) to++;
        if (to === from && bytes[to] === LF && (bytes[to - 1] ?? this.#lastByte) === CR) continue;
        this.#take(bytes.subarray(from, to + 1));
        if (to < bytes.length) this.#endLine();
      }
      this.#lastByte = bytes.at(-1) ?? this.#lastByte;
      if (!this.header && (this.#read += bytes.length) > MOST_HELD)
        throw new Malformed(`its width and height must be within the first ${MOST_HELD / MiB} MiB`);
    });
  }

  end(): CastEvent[] {
    const last = this.#line;
    const events = this.#naming(() => this.#endLine());
    if (!this.header)
      throw new PtylineError(
        'invalid_input',
        `The file ${this.#read === 0 ? 'is empty' : 'ends before its header does'}, so nothing was imported.`,
      );
    const cut = this.#first.isEnded ? (this.#unfinished ?? (this.#padded ? last : null)) : last;
    if (cut !== null) this.#cast.warnings.add(`The file is cut off in line ${cut}. What is before that was imported.`);
    return events;
  }

  #take(part: Uint8Array): void {
    if ((this.#pending += part.length) > LONGEST_VALUE) throw new Malformed(`it is over ${LONGEST_VALUE / MiB} MiB`);
    if (this.#first.isEnded && this.header) return void this.#parts.push(part);
    this.#first.write(part);
    if (this.#first.isEnded && !this.header) this.#cast.begin(this.#fields);
  }

  #endLine(): void {
    if (this.#parts.length > 0) {
      this.#readLine(Buffer.concat(this.#parts));
      [this.#parts, this.#pending] = [[], 0];
    }
    this.#line++;
  }

  #readLine(line: Buffer): void {
    const start = line.toString().trimStart().charAt(0);
    if (start === '' || start === '#') return;
    if (this.#unfinished !== null) {
      this.#line = this.#unfinished;
      throw new Malformed('its event is not finished');
    }
    if (this.header?.version === 1) throw new Malformed('nothing can follow the end of a version 1 file');
    let value: unknown;
    try {
      value = JSON.parse(decoder.decode(line));
    } catch {
      if (start !== '[' || !stopsShort(line)) throw new Malformed(NOT_JSON);
      return void (this.#unfinished = this.#line);
    }
    const event = this.#cast.event(value);
    if (event) this.#events.push(event);
  }

  #naming(read: () => void): CastEvent[] {
    try {
      read();
    } catch (error) {
      // The parser's own message would quote the file, which may hold a secret.
      const why = error instanceof Malformed ? error.message : NOT_JSON;
      throw new PtylineError('invalid_input', `Line ${this.#line} is not asciicast: ${why}. Nothing was imported.`);
    }
    return this.header ? this.#events.splice(0) : [];
  }
}

/** True for the start of a JSON value. */
function stopsShort(line: Buffer): boolean {
  const parser = new JSONParser({ paths: [] });
  try {
    parser.write(line.filter((byte) => byte !== LF && byte !== CR));
    return !parser.isEnded;
  } catch {
    return false;
  }
}
