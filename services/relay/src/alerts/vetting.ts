import { PtylineError } from '@ptyline/protocol';
import type { Principal } from '../access/principal.ts';
import type { Db } from '../store/store.ts';
import { addressesOf, describeFailure, PrivateAddress, TIMEOUT } from './post.ts';
import { allowedIn } from './sending.ts';

/** Refuses now what a delivery would refuse later. No refusal repeats the URL, which may be a secret. */
export async function vet(db: Db, { user }: Principal, given: string): Promise<URL> {
  const text = given.replace(/^["'<]|["'>]$/g, '');
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol) || /\s/.test(text))
    throw new PtylineError(
      'invalid_input',
      'Give a whole URL that starts with https:// or http://, and has no spaces.',
    );
  await addressesOf(url, await allowedIn(db), AbortSignal.timeout(TIMEOUT)).catch((error: unknown) => {
    if (!(error instanceof PrivateAddress))
      throw new PtylineError('invalid_input', `${describeFailure(error)} Check the URL, and try again.`);
    // What a name means on the relay's network is not every user's to learn.
    const network = user.admin ? error.network : 'ADDRESS:PORT';
    // Not `forbidden`, which would put the address into the audit log.
    throw new PtylineError(
      'denied',
      `That address is private. A relay admin can allow it with: ptyline webhook allow ${network}`,
    );
  });
  return url;
}
