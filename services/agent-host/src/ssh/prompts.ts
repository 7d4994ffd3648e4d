import { PtylineError, type SshDial } from '@ptyline/protocol';
import { changedKey, failed, tidy, word } from './explain.ts';
import { FIRST_KEY } from './scripts.ts';

export interface Prompt {
  /** The ssh process that asks. */
  asker: string;
  /** It dials a jump host. */
  hop: boolean;
  text: string;
}

/** `skip` goes on without an answer, `stop` ends that ssh, and `person` asks in its terminal. */
export type Reply = { answer: string } | 'skip' | 'stop' | 'person';

export interface Asking {
  dial: SshDial;
  /** The path of the profile's key. */
  key: string | null;
  tty: boolean;
  /** The fingerprint that a person has confirmed. */
  trust?: string | undefined;
}

/** ssh starts every prompt that a server wrote with `(user@host) `, so no server can produce these two. */
const PASSPHRASE = /^Enter passphrase for key '(.*)': $/;
const PASSWORD = /^[^(\n][^\n]*'s password: $/;
const SERVERS_PASSWORD = /^\([^\n]*?\) [^\n]*pass ?word[^\n]*$/i;
const OTHER_PASSWORD = /^\([^\n]*?\) .*(\b(new|retype|otp|oath|token|code)\b|one.time)/i;
/** ssh cuts the path in its prompt. */
const PATH_SHOWN = 100;

/** Decides what each prompt of one dial is told, and remembers why the dial could not go on. */
export class Prompts {
  /** What stopped it. */
  failure: PtylineError | null = null;
  /** What explains a refusal, should one follow. */
  suspicion: PtylineError | null = null;
  /** A person at a terminal could have gone on. */
  needsPerson = false;
  trusted = false;
  readonly #asking: Asking;
  readonly #tried = new Set<string>();

  constructor(asking: Asking) {
    this.#asking = asking;
  }

  reply(prompt: Prompt): Reply {
    if (prompt.text.startsWith(FIRST_KEY)) return this.#firstKey(prompt);
    const [, key] = PASSPHRASE.exec(prompt.text) ?? [];
    return key === undefined ? this.#login(prompt) : this.#passphrase(prompt, key);
  }

  #firstKey({ text, hop }: Prompt): Reply {
    const { dial, trust } = this.#asking;
    const server = tidy(/^[^']*'(\S+) /.exec(text)?.[1] ?? dial.target);
    const [, type, fingerprint] = /^(\S+) key fingerprint is:? (SHA256:[\w+/]{43})/m.exec(text) ?? [];
    if (text.includes('keys of different type are already known'))
      this.failure ??= changedKey(server, `ssh-keygen -R ${word(server)}`);
    else if (fingerprint && fingerprint === trust) {
      this.trusted = true;
      // ssh compares it with the key once more.
      return { answer: fingerprint };
    }
    this.failure ??= new PtylineError(
      'host_key_unknown',
      `${server}, the ${hop ? 'jump host' : 'server'} of ${dial.name}, is not known yet. Its ${type} key has the fingerprint ${fingerprint}\n` +
        `If that is the right key, a person can trust it with: ptyline ssh trust ${dial.name} ${fingerprint}`,
      `${dial.id} ${fingerprint}`,
    );
    return 'skip';
  }

  /** It only opens a file on this machine, so a jump that uses the same key may have it too. */
  #passphrase({ asker }: Prompt, path: string): Reply {
    const { dial, key, tty } = this.#asking;
    const shown = key && Buffer.from(key).subarray(0, PATH_SHOWN).toString();
    const stored = dial.secret?.kind === 'passphrase' && (shown ?? path) === path ? dial.secret.text : null;
    if (stored && this.#once(`${asker} ${path}`)) return { answer: stored };
    if (tty) return 'person';
    this.needsPerson ||= !stored;
    const problem = stored ? 'the stored passphrase is wrong for' : 'no passphrase is stored for';
    this.suspicion ??= failed(dial, `${problem} the key ${tidy(path)}. ${this.#advice('passphrase')}`);
    return 'skip';
  }

  #login({ text, hop }: Prompt): Reply {
    const { dial, tty } = this.#asking;
    const password = PASSWORD.test(text) || (SERVERS_PASSWORD.test(text) && !OTHER_PASSWORD.test(text));
    const stored = password && !hop && dial.secret?.kind === 'password' ? dial.secret.text : null;
    if (stored && this.#once('password')) return { answer: stored };
    if (tty) return 'person';
    if (stored) this.failure ??= failed(dial, `the server refused the stored password. ${this.#advice('password')}`);
    else {
      this.needsPerson ||= !this.suspicion;
      const why =
        password && !hop
          ? `the server took no key and asks for a password, and none is stored. ${this.#advice('password')}`
          : `the ${hop ? 'jump host' : 'server'} asks "${tidy(text)}", which only a person can answer, in: ptyline new --ssh ${dial.name}`;
      this.failure ??= this.suspicion ?? failed(dial, why);
    }
    return 'stop';
  }

  #once(what: string): boolean {
    return !this.#tried.has(what) && Boolean(this.#tried.add(what));
  }

  #advice(kind: string): string {
    return `Store one with: ptyline ssh edit ${this.#asking.dial.name} --${kind}`;
  }
}
