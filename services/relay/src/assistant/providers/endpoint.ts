/** A provider's settings, from what people type. */
import { isIP } from 'node:net';
import { PROVIDERS, PtylineError, type ProviderName } from '@ptyline/protocol';
import { bareHost, isLoopback } from '@ptyline/system';

export interface Endpoint {
  provider: ProviderName;
  /** What comes before `/chat/completions` or `/messages`. */
  url: string;
  model: string | null;
  context: number;
  key: string | null;
}

export interface Choice {
  provider: ProviderName;
  url?: string | undefined;
  model?: string | undefined;
  context?: number | undefined;
  key?: string | null | undefined;
}

/** What an error calls each setting. */
export type Names = Record<'url' | 'key', string>;

const bad = (message: string): PtylineError => new PtylineError('invalid_input', message);

/** The key of `before` is kept only for its own provider and URL. */
export function endpointOf(choice: Choice, names: Names, before?: Endpoint): Endpoint {
  const { provider } = choice;
  const defaults = PROVIDERS[provider];
  const typed = choice.url?.trim() || defaults.url;
  if (!typed) throw bad(`${names.url} is needed for this provider, such as http://localhost:8000/v1.`);
  const url = baseOf(provider, typed, names.url);

  let key = keyOf(choice.key ?? '', names.key);
  if (!key && choice.key !== null && before?.key && before.provider === provider) {
    if (before.url !== url)
      throw bad('The stored key is sent only to the address that it was given for. Type a key again, or remove it.');
    key = before.key;
  }
  if (!key && provider !== 'ollama' && url === defaults.url) throw bad(`${names.key} is needed for ${defaults.label}.`);
  const model = choice.model?.trim() || defaults.model;
  if (key && key.length > 15 && (model === key || url.includes(key)))
    throw bad('The key was given as the model or in the URL too, where people would see it.');
  return { provider, url, model, context: choice.context ?? defaults.context, key };
}

function keyOf(typed: string, name: string): string | null {
  const key = typed
    .replace(/[\u200b-\u200d\u2060]/g, '')
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2')
    .replace(/^Bearer\s+/i, '');
  if (/^[!-~]*$/.test(key)) return key || null;
  throw bad(`${name} has a space, a line break or a character outside ASCII in it. Copy it again, whole.`);
}

/** The text is never quoted, since it may hold a key. */
function baseOf(provider: ProviderName, typed: string, name: string): string {
  const hasScheme = /^[a-z][a-z\d+.-]*:\/\//i.test(typed);
  const text = hasScheme ? typed : `http://${typed}`;
  const url = URL.canParse(text) && !/\s|^https?:?\/(?!\/)/i.test(typed) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol) || !(hasScheme || /[.:]|^localhost/.test(typed)))
    throw bad(`${name} must be an http or https address, such as http://localhost:8000/v1.`);
  if (url.username || url.password || [...url.searchParams.keys()].some((each) => each !== 'api-version'))
    throw bad(`${name} must have no user name, password or query in it. A key has a setting of its own.`);
  if (!hasScheme) {
    const near = isLoopback(url) || isIP(bareHost(url)) !== 0;
    // As Ollama reads OLLAMA_HOST.
    if (provider === 'ollama' && near && !/:\d+(\/|$)/.test(typed)) url.port = '11434';
    if (url.port === '443' || !(near || url.port)) url.protocol = 'https:';
  }
  const path = url.pathname.replace(/\/+$/, '');
  const base = path
    .replace(/\/(chat\/completions|completions|messages|responses|models)$/, '')
    .replace(provider === 'ollama' ? /\/api(\/(chat|generate|tags))?$/ : /$/, '');
  return url.origin + (base || '/v1') + url.search;
}

/** A route's address, and then the same with `/v1` added or taken away, since people give a base either way. */
export function spellingsOf({ url }: Endpoint, route: string): [string, string] {
  const { origin, pathname, search } = new URL(url);
  const other = pathname.endsWith('/v1') ? pathname.slice(0, -3) : `${pathname}/v1`;
  const query = route.includes('?') ? search.replace('?', '&') : search;
  return [origin + pathname + route + query, origin + other + route + query];
}
