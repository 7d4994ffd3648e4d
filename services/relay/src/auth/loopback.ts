export function isLoopback({ hostname }: URL): boolean {
  return /^((.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
}

/** For a link that is meant for a phone. Undefined unless the relay's address keeps it from working. */
export function loopbackWarning(url: string): string | undefined {
  if (!isLoopback(new URL(url))) return undefined;
  return `A phone cannot open this: ${url} leads only to the relay's own machine. Start the relay with --public-url set to an address that the phone can reach and, unless a proxy or tunnel serves it, --listen 0.0.0.0.`;
}
