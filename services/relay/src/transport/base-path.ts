/** Serving under the path of the public URL, behind a proxy that takes that path off or leaves it on. */
import { PtylineError } from '@ptyline/protocol';

/** These need no escaping in a page, a cookie or a proxy's configuration. */
const PLAIN = /^(\/[\w.~@-]+)*$/;
/** Under one of these, a request for the relay's own route would look as if it still had the base path. */
const OWN = /^\/(api(\/(v1|agent)(\/.*)?)?|assets|icons|mcp|healthz|livez|readyz|metrics)$/;

/** The relay's address, without a trailing slash, a query or a fragment. */
export function readPublicUrl(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const url = URL.canParse(text) ? new URL(text) : null;
  const refusal = (rule: string): PtylineError => new PtylineError('invalid_input', `${rule} "${text}" is not.`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw refusal('The public URL must be like https://ptyline.example.com or https://example.com/tools/term.');
  const base = basePathOf(url.href);
  if (!PLAIN.test(base))
    throw refusal("The public URL's path must be made of letters, digits and _ . ~ @ -, between single slashes.");
  if (OWN.test(base))
    throw new PtylineError(
      'invalid_input',
      `The public URL's path cannot be ${base}, which is one of the relay's own routes. Choose another, such as /ptyline.`,
    );
  return url.origin + base;
}

/** Empty at the root. */
export function basePathOf(url: string): string {
  return new URL(url).pathname.replace(/\/+$/, '');
}

/** A request's path and query as the routes know them. A proxy that takes the base off may leave two slashes. */
export function withoutBase(base: string, target = '/'): string {
  if (!base || !target.startsWith('/')) return target;
  const under = target.startsWith(base) && /^($|[/?])/.test(target.slice(base.length));
  return (under ? target.slice(base.length) : target).replace(/^\/*/, '/');
}
