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

/** The nearest time that Postgres can read as JavaScript writes it, which is within the years 1 to 9999. */
export function storableTime(milliseconds: number): Date {
  return new Date(Math.min(Math.max(0, milliseconds), Date.UTC(9999, 0)));
}
