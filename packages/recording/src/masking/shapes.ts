const secret = (pattern: string): string => `(?<secret>${pattern})`;
const raw = String.raw;

/** A prefix, which stays, and at least so many characters after it. Issuers lengthen their tokens, so none has a most. */
const TOKENS: Record<string, [prefix: string, least: number, characters?: string]> = {
  'AWS access key id': [raw`\b(?:AKIA|ASIA|ABIA|ACCA)`, 16, '[A-Z0-9]'],
  GitHub: ['gh[pousr]_|github_pat_', 30, raw`\w`],
  GitLab: ['gl(?:pat|dt|rt|rtr|cbt|ptt|ft|ffct|imt|agent|oas|soat)-|GR1348941', 20, raw`(?:\.?[\w-])`],
  Slack: [raw`xox[abeoprs]-\d|xapp-\d-`, 20],
  'Slack webhook': [raw`hooks\.slack\.com/(?:services|workflows|triggers)/`, 30, '[A-Za-z0-9/]'],
  Stripe: ['[sr]k_(?:live|test)_|whsec_', 20, '[A-Za-z0-9]'],
  Google: [raw`AIza|GOCSPX-|ya29\.`, 28, raw`(?:\.?[\w-])`],
  'OpenAI, Anthropic and OpenRouter': ['sk-(?:proj|svcacct|admin|ant|or-v1)-', 20],
  'OpenAI, older': [raw`\bsk-`, 32, '[A-Za-z0-9]'],
  npm: ['npm_', 36, '[A-Za-z0-9]'],
  PyPI: ['pypi-AgE', 50],
  'Hugging Face': [raw`\bhf_`, 34, '[A-Za-z0-9]'],
  'Docker Hub': ['dckr_[po]at_', 24],
  DigitalOcean: ['do[opr]_v1_', 64, '[a-f0-9]'],
  Vault: [raw`\bhv[sbr]\.`, 24],
  Tailscale: ['tskey-(?:auth|api|client)-', 20],
  age: ['AGE-SECRET-KEY-1', 58, '[A-Z0-9]'],
  "ptyline's links": ['/(?:login|invite)#', 40, '[a-f0-9]'],
  "ptyline's enrolment codes": ['--code[ =]', 40, '[a-f0-9]'],
};

const BASE64 = '[A-Za-z0-9+/=]';
const ASSIGNED = raw`\\?["']?[ \t]*[:=][ \t]*\\?["']?`;
const KEY_BEGINS = '-----BEGIN (?:[A-Z0-9]+ ){0,2}PRIVATE KEY(?: BLOCK)?-----';
/** What may be around a key on its lines, such as a diff's signs or a log's times. The key's last line is not. */
const BESIDE = '(?:-?[^-])*';
const KEY_HEADERS = raw`[^-]{0,2}\n(?:${BESIDE}(?:Proc-Type|DEK-Info|Version|Comment):.*\n){0,4}(?:\W*\n)?`;
const KEY_LINES = raw`${BESIDE}${BASE64}{40,}(?:${BESIDE}\n${BESIDE}${BASE64}{40,})*`;

/** The secrets that are masked in every workspace. */
export const SHAPES: readonly string[] = [
  ...Object.values(TOKENS).map(
    ([prefix, least, characters = raw`[\w-]`]) => `(?:${prefix})${secret(`${characters}{${least},}`)}`,
  ),
  // SendGrid, and a JWT, which each of ptyline's tokens is.
  raw`\bSG\.${secret(raw`[\w-]{22}\.[\w-]{43,}`)}`,
  raw`eyJ${secret(raw`[\w-]{8,}\.ey[\w-]{8,}(?:\.[\w-]+)?`)}`,
  raw`(?i)(?:secret_?access_?key|aws_session_token|SessionToken)${ASSIGNED}${secret(`${BASE64}{40,}`)}`,
  raw`(?:AccountKey|SharedAccessKey)=${secret(`${BASE64}{40,}`)}`,
  raw`(?i)authorization${ASSIGNED}(?:bearer|basic|token) +${secret(raw`[\w+/=.~-]{8,}`)}`,
  raw`(?i)(?:x-api-key|x-auth-token|private-token)${ASSIGNED}${secret(raw`[\w+/=.~-]{16,}`)}`,
  // A password in a URL, unless a variable stands for it.
  raw`://[^\s:/@"]*:${secret(raw`[^\s/@"$][^\s/"]*`)}@`,
  // A private key: on one line, as far as it was shown, and with its short last lines.
  raw`${KEY_BEGINS}(?:\\+[nr]| )*${secret(raw`${BASE64}{40}(?:${BASE64}|[\\ ])*`)}`,
  raw`${KEY_BEGINS}${KEY_HEADERS}${secret(KEY_LINES)}`,
  raw`${KEY_BEGINS}${KEY_HEADERS}${secret(raw`${KEY_LINES}(?:${BESIDE}\n){1,3}`)}${BESIDE}-?-----END`,
];
