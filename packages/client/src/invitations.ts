import { PtylineError, type Output, type Session } from '@ptyline/protocol';
import { relayUrl } from './http.ts';

/** The secret in a link's fragment, without the punctuation that a sentence put after it. */
export function secretIn(fragment: string): string {
  return /[0-9a-z]+/i.exec(fragment)?.[0] ?? '';
}

/** A link as people paste it: in quotes or brackets, broken over lines, or with its `#` escaped. */
export function readLink(text: string): { url: string; secret: string } {
  const [, address, fragment = ''] =
    /^[<("'`[]*?(\[::.+?|\w.*?)\/join\/?(?:\?[^#]*)?(?:\\?#|%23)(.*)$/.exec(text.replace(/\s/g, '')) ?? [];
  const secret = secretIn(fragment);
  if (address && secret) return { url: relayUrl(address), secret };
  throw new PtylineError(
    'invalid_input',
    /\/(login|invite)#/.test(text)
      ? 'That link signs you in, and opens no session. Use it with: ptyline login LINK'
      : 'That is not a whole link. One looks like https://ptyline.example.com/join#SECRET, with all that follows the #.',
  );
}

/** What a link gives, as in "read-only, no history". */
export function describeTerms({ control, history }: Pick<Output<'invite.inspect'>, 'control' | 'history'>): string {
  return `${control ? 'control once admitted' : 'read-only'}, ${history ? 'with history' : 'no history'}`;
}

/** What someone who came by a link and cannot have control is told. Null for anyone else. */
export function describeAdmission({ invitation }: Session): string | null {
  switch (invitation?.admission) {
    case null:
      return 'Your link is read-only.';
    case 'waiting':
      return `You can ask for control once ${invitation.by} admits you.`;
    case 'declined':
      return 'You were not admitted to control, and can go on watching.';
    default:
      return null;
  }
}
