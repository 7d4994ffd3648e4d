/** What each way of failing means to the person who asked. */
import { STATUS_CODES } from 'node:http';
import { PROVIDERS, PtylineError } from '@ptyline/protocol';
import type { Endpoint } from './endpoint.ts';

export class ProviderFailure extends PtylineError {
  constructor(message: string) {
    super('provider_failed', message);
  }
}

/** A shorter request may do. */
export class ContextTooLong extends ProviderFailure {}

/** The same request with no tools may do. */
export class NoTools extends ProviderFailure {}

/** Nothing is served at that address. */
export class NoRoute extends ProviderFailure {}

/** The same request may do later. */
export class Passing extends ProviderFailure {
  /** The cause alone, with no advice. */
  readonly brief: string;
  /** Milliseconds that the provider asked for. */
  readonly wait: number | undefined;

  constructor(brief: string, rest: string, wait?: number) {
    super(`${brief}. ${rest}`);
    this.brief = brief;
    this.wait = wait;
  }
}

/** Fields that some servers refuse, and a request can do without. Newer OpenAI models take tools only with reasoning off. */
const QUIRKS = {
  stream_options: /stream_options|include_usage/,
  max_completion_tokens: /max_(completion_)?tokens/,
  reasoning_effort: /tools with reasoning_effort/,
};
export type Quirk = keyof typeof QUIRKS;

/** The request may do once it allows for the quirk. */
export class FieldRefused extends ProviderFailure {
  readonly quirk: Quirk;

  constructor(message: string, quirk: Quirk) {
    super(message);
    this.quirk = quirk;
  }
}

export interface Refusal {
  /** Absent for an error inside a stream. */
  status?: number | undefined;
  headers?: Headers;
  /** Text, or parsed JSON. */
  body: unknown;
}

export interface Asked {
  endpoint: Endpoint;
  model?: string;
  withTools?: boolean;
}

const NO_CREDIT =
  /insufficient_quota|billing_(error|hard_limit|not_active)|credit.balance|insufficient (credits|balance)|(spend|usage).limit.(exceeded|reached)|reached your (\w+ ){0,2}API usage limits/i;
const TOO_LONG =
  /context_length_exceeded|exceed_context_size|request_too_large|string_above_max_length|(prompt|input) is too long|maximum (context|model|prompt) length|exceeds? (the )?(\w+ )?context (size|length|window|limit)|context (size|length|window) (\w+ ){0,2}exceeded|request too large|exceeds the maximum number of tokens/i;
const NO_TOOLS =
  /not support (tool|function)|support tool use|(tools?|tool use|(tool|function) calling)\W+ ?(is |are )?not (supported|enabled)|enable-auto-tool-choice|--jinja|unsupported param\w*\W+tools/i;
const NO_MODEL =
  /model_not_found|\bmodel: |\bmodel\b.*(not found|not exist)|(invalid|unknown|not a valid|no such) model/i;
/** The status that an error inside a stream stands for, by its type. */
const STATUS_OF = [
  [/authentication_error|invalid_api_key/, 401],
  [/permission_error/, 403],
  [/rate_limit/, 429],
  [/overloaded_error/, 529],
  [/invalid_request_error/, 400],
] as const;

export function nameOf({ provider, url }: Endpoint): string {
  return provider === 'openai-compatible' ? new URL(url).host : PROVIDERS[provider].label;
}

export function refusalOf({ endpoint, model, withTools }: Asked, refusal: Refusal): ProviderFailure {
  const who = nameOf(endpoint);
  const { message, labels, code } = readError(refusal.body);
  const all = `${labels} ${message}`;
  const status = refusal.status ?? code ?? STATUS_OF.find(([type]) => type.test(labels))?.[1] ?? 500;
  const words = withoutKey(message, endpoint.key);
  const said = words && ` It said: ${/[.!?…]$/.test(words) ? words : `${words}.`}`;
  const answered = `${who} answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}`;
  const failure = (text: string): ProviderFailure => new ProviderFailure(text + said);
  const wait = waitOf(refusal.headers);

  if (status >= 300 && status < 400)
    return new ProviderFailure(`${answered}. Redirects are not followed: a relay admin must set the final URL.`);
  if (status === 401 || (status === 400 && /api key (not valid|is invalid)|(incorrect|valid) api key/i.test(all)))
    return failure(
      endpoint.key
        ? `${who} refused the API key (${status}). A relay admin must set a valid key.`
        : `${who} needs an API key (${status}). A relay admin must set one.`,
    );
  if (status === 402 || NO_CREDIT.test(all))
    return failure(`The account at ${who} is out of credit or quota. A relay admin must check its billing.`);
  if (status === 413 || TOO_LONG.test(all))
    return new ContextTooLong(
      `The request is too long for the context of ${model ?? 'the model'}. Start a new conversation or attach less, or have a relay admin lower the context size.${said}`,
    );
  if (withTools && NO_TOOLS.test(all))
    return new NoTools(`${model} does not support tools, so it can only answer. Choose another model.${said}`);
  if (status === 403) return failure(`${who} denied access (403). A relay admin must check what the API key may use.`);
  if (model && status < 500 && status !== 429 && NO_MODEL.test(all))
    return endpoint.provider === 'ollama'
      ? new ProviderFailure(`Ollama has no model ${model}. Choose another, or fetch it there: ollama pull ${model}`)
      : failure(`${who} has no model ${model}, or the key may not use it. Choose another model.`);
  if (status === 404 || status === 405)
    return new NoRoute(`${answered}. A relay admin must check the provider's URL and model.${said}`);
  const later = wait ? `Try again in ${spanOf(wait)}.` : 'Try again in a moment.';
  if (status === 429) return new Passing(`${who}'s rate limit was reached`, later + said, wait);
  if (status === 529 || status === 503) return new Passing(`${who} is overloaded or unavailable`, later + said, wait);
  if (status === 408 || status >= 500)
    return new Passing(refusal.status ? answered : `${who} reported an error`, later + said, wait);
  const quirk = (Object.keys(QUIRKS) as Quirk[]).find((name) => QUIRKS[name].test(all));
  const refused = `${who} refused the request (${status}).${said}`;
  return quirk ? new FieldRefused(refused, quirk) : new ProviderFailure(refused);
}

/** Anthropic, OpenAI and llama.cpp nest an object in `error`, Ollama a string, and vLLM and others nothing. */
function readError(body: unknown): { message: string; labels: string; code?: number | undefined } {
  let value = body;
  if (typeof body === 'string')
    try {
      value = JSON.parse(body);
    } catch {
      return { message: body.trimStart().startsWith('<') ? '' : body, labels: '' };
    }
  const outer: unknown = Array.isArray(value) ? value[0] : value;
  const inner = (outer as { error?: unknown } | null | undefined)?.error ?? outer ?? '';
  if (typeof inner === 'string') return { message: inner, labels: '' };
  const { message, detail, type, code, param } = inner as Record<string, unknown>;
  const words = message ?? detail ?? '';
  return {
    message: (typeof words === 'string' ? words : JSON.stringify(words)).slice(0, 10_000),
    labels: [type, code, param].filter((label) => typeof label === 'string').join(' '),
    code: typeof code === 'number' && code >= 400 && code < 600 ? code : undefined,
  };
}

/** One printable line. Providers quote a key, whole or by its two ends. */
function withoutKey(message: string, key: string | null): string {
  const quotes = (word: string): boolean =>
    key !== null &&
    (word.replace(/\.$/, '') === key ||
      word.includes('***') ||
      (key.length > 11 && (word.includes(key.slice(0, 8)) || word.includes(key.slice(-4)))));
  const line = (key && key.length > 7 ? message.replaceAll(key, '[key]') : message)
    .replace(/[\p{C}\s]+/gu, ' ')
    .replace(/[^\s"'`,;:()]+/g, (word) => (quotes(word) ? '[key]' : word))
    .trim();
  return line.length > 300 ? `${line.slice(0, 300)}…` : line;
}

function waitOf(headers: Headers | undefined): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const wait =
    Number(headers?.get('retry-after-ms')) ||
    (/^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now());
  return wait >= 0 ? wait : undefined;
}

export function spanOf(milliseconds: number): string {
  const seconds = Math.ceil(milliseconds / 1000);
  return seconds < 120 ? `${seconds} s` : `${Math.ceil(seconds / 60)} min`;
}

/** For a request that got no answer at all. */
export function unreachable(endpoint: Endpoint, error: unknown): ProviderFailure {
  let cause = error as NodeJS.ErrnoException;
  while (cause.cause instanceof Error) cause = cause.cause;
  const { code = '', message } = cause;
  const { host } = new URL(endpoint.url);
  const cannot = `The relay cannot reach ${endpoint.provider === 'openai-compatible' ? '' : `${nameOf(endpoint)} at `}${host}`;
  const check = "A relay admin must check the provider's URL.";
  if (code === 'ECONNREFUSED')
    return new ProviderFailure(
      `${cannot}: the connection was refused. ${endpoint.provider === 'ollama' ? 'Start it with: ollama serve' : check}`,
    );
  if (code === 'ENOTFOUND') return new ProviderFailure(`${cannot}: its name is not in DNS. ${check}`);
  const distrust = /\w*(CERT|SIGNATURE)\w*/.exec(`${code} ${message}`)?.[0];
  if (distrust)
    return new ProviderFailure(
      `${cannot}: its certificate is not trusted (${distrust}). For a private CA, start the relay with --ca FILE.`,
    );
  if (/SSL|EPROTO/.test(code)) return new ProviderFailure(`${cannot}: it does not speak https. ${check}`);
  if (/ECONNRESET|EPIPE|EAI_AGAIN|UND_ERR_SOCKET/.test(code))
    return new Passing(`The connection to ${nameOf(endpoint)} was cut`, 'Try again in a moment.');
  return new ProviderFailure(`${cannot}: ${withoutKey(message || code, endpoint.key).replace(/\.$/, '')}. ${check}`);
}
