import { bigint, customType, timestamp } from 'drizzle-orm/pg-core';

export const time = (name: string): ReturnType<typeof timestamp<string, 'date'>> =>
  timestamp(name, { withTimezone: true, precision: 3 });

/** A whole number that a double holds exactly. */
export const whole = (name: string): ReturnType<typeof bigint<string, 'number'>> => bigint(name, { mode: 'number' });

/** PGlite gives a Uint8Array and postgres.js a Buffer. */
export const bytea = customType<{ data: Buffer; driverData: Uint8Array }>({
  dataType: () => 'bytea',
  fromDriver: (bytes) => Buffer.from(bytes),
});

/** Postgres can read a time as JavaScript writes it only within the years 1 to 9999. */
export const LAST_TIME: number = Date.UTC(9999, 0);

export function storableTime(milliseconds: number): Date {
  return new Date(Math.min(Math.max(0, milliseconds), LAST_TIME));
}
