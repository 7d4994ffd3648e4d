import { parse, protocol, type PGlite, type QueryOptions } from '@electric-sql/pglite';

const { serialize } = protocol;
/** Several times the queries that the relay has. Each variant of a list's length is one more. */
const MOST_KEPT = 500;
/** Characters. Longer ones insert many rows, and are seldom the same twice. */
const LONGEST_KEPT = 4096;

interface Statement {
  name: string;
  types: number[];
}

/**
 * Runs queries as prepared statements. PGlite's own `query` parses and describes a query on every call, which is most of
 * what a small one costs.
 */
export class Statements {
  readonly #db: PGlite;
  /** By their SQL, the longest unused first. */
  readonly #kept = new Map<string, Statement>();
  #count = 0;

  constructor(db: PGlite) {
    this.#db = db;
  }

  async rows(sql: string, params: unknown[], options: QueryOptions): Promise<unknown[]> {
    const db = this.#db;
    if (params.length === 0 || sql.length > LONGEST_KEPT) return (await db.query(sql, params, options)).rows;
    const { name, types } = this.#kept.get(sql) ?? (await this.#prepare(sql));
    this.#kept.delete(sql);
    this.#kept.set(sql, { name, types });
    const values = params.map((param, index) => {
      const type = types[index] ?? 0;
      const write = options.serializers?.[type] ?? db.serializers[type] ?? String;
      return param === null || param === undefined ? null : write(param);
    });
    const messages = await this.#send(
      serialize.bind({ statement: name, values }),
      serialize.describe({ type: 'P' }),
      serialize.execute({}),
    );
    return parse.parseResults(messages, db.parsers, options)[0]?.rows ?? [];
  }

  async #prepare(sql: string): Promise<Statement> {
    const [oldest] = this.#kept;
    if (oldest && this.#kept.size >= MOST_KEPT) {
      this.#kept.delete(oldest[0]);
      await this.#send(serialize.close({ type: 'S', name: oldest[1].name }));
    }
    const name = `s${this.#count++}`;
    const messages = await this.#send(serialize.parse({ name, text: sql }), serialize.describe({ type: 'S', name }));
    return { name, types: parse.parseDescribeStatementResults(messages) };
  }

  async #send(...messages: Uint8Array[]): Promise<Parameters<typeof parse.parseResults>[0]> {
    return (await this.#db.execProtocol(Buffer.concat([...messages, serialize.sync()]))).messages;
  }
}
