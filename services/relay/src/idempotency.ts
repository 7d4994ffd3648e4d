/** The answers that are kept for a repeat of a call. */
import { eq, isNotNull } from 'drizzle-orm';
import type { Keyring } from './keyring.ts';
import { idempotency } from './store/schema.ts';
import type { Db } from './store/store.ts';

/** Releases before recordings stored an answer as plain JSON. */
export function outputOf(keyring: Keyring, stored: string): unknown {
  return JSON.parse(/^[[{]/.test(stored) ? stored : keyring.unseal(stored));
}

/**
 * Drops the answers that mention one of these ids or names, since a record itself says nothing of what it is about.
 * A repeat is then refused.
 */
export async function forgetAnswers(
  db: Db,
  keyring: Keyring,
  names: string[],
  wanted: (answer: unknown, at: Date) => boolean = () => true,
): Promise<void> {
  if (names.length === 0) return;
  for (const { key, output, createdAt } of await db.select().from(idempotency).where(isNotNull(idempotency.output))) {
    const answer = outputOf(keyring, output ?? '');
    const json = JSON.stringify(answer);
    if (names.some((name) => json.includes(`"${name}"`)) && wanted(answer, createdAt))
      await db.update(idempotency).set({ output: null }).where(eq(idempotency.key, key));
  }
}
