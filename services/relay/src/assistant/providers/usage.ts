import type { Output } from '@ptyline/protocol';
import { and, eq, gte, sql, type SQL } from 'drizzle-orm';
import type { AnyPgColumn } from 'drizzle-orm/pg-core';
import { tokenUse } from '../../store/provider-schema.ts';
import { users } from '../../store/schema.ts';
import type { Db } from '../../store/store.ts';
import type { Tokens } from './step.ts';

type Usage = Output<'assistant.usage'>;

const FIGURES = ['requests', 'input', 'output', 'uncounted'] as const;

const dayOf = (time: number): string => new Date(time).toISOString().slice(0, 10);

export async function recordUse(db: Db, userId: string, model: string, { input, output }: Tokens): Promise<void> {
  const more = {
    requests: 1,
    input: input ?? 0,
    output: output ?? 0,
    uncounted: Number(input === null || output === null),
  };
  await db
    .insert(tokenUse)
    .values({ userId, day: dayOf(Date.now()), model, ...more })
    .onConflictDoUpdate({
      target: [tokenUse.userId, tokenUse.day, tokenUse.model],
      set: Object.fromEntries(FIGURES.map((name) => [name, sql`${tokenUse[name]} + ${more[name]}`])),
    });
}

/** One user's, or everyone's, the most first. Today counts as a day. */
export async function usageOf(db: Db, days: number, userId?: string): Promise<Usage> {
  const sum = (column: AnyPgColumn): SQL<number> => sql`sum(${column})`.mapWith(Number);
  const { model, requests, input, output, uncounted } = tokenUse;
  const rows = await db
    .select({
      user: { id: users.id, name: users.name, removedAt: users.removedAt },
      used: { model, requests: sum(requests), input: sum(input), output: sum(output), uncounted: sum(uncounted) },
    })
    .from(tokenUse)
    .innerJoin(users, eq(users.id, tokenUse.userId))
    .where(
      and(gte(tokenUse.day, dayOf(Date.now() - (days - 1) * 86_400_000)), userId ? eq(users.id, userId) : undefined),
    )
    .groupBy(users.id, model)
    .orderBy(users.name, model);
  const totals = new Map<string, Usage[number]>();
  for (const { user, used } of rows) {
    const none = { requests: 0, input: 0, output: 0, uncounted: 0, models: [] };
    const total: Usage[number] = totals.get(user.id) ?? { user: user.name, removed: user.removedAt !== null, ...none };
    for (const name of FIGURES) total[name] += used[name];
    total.models.push(used);
    totals.set(user.id, total);
  }
  return [...totals.values()].sort((a, b) => b.input + b.output - a.input - a.output);
}
