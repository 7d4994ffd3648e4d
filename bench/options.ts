import { parseArgs } from 'node:util';

export const BESIDE_PEERS = ['echo', 'cat', 'interrupt', 'observers', 'flood'];
export const LIVE = [...BESIDE_PEERS, 'attach', 'agents', 'memory'];
const MEASURES = [...LIVE, 'idle', 'fleet', 'assistant', 'opening', 'review', 'files'];

const USAGE = `Usage: npm run bench -- [OPTION...]
  --only MEASURE,...  Some of: ${MEASURES.join(', ')}
  --rounds N          3 by default
  --chart FILE        Draws the measures that have peers, as SVG
  --hosts N           For fleet: 500 by default
  --audit ROWS        For fleet: 1000000 by default
  --copy MB           For files: 1000 by default
  --sizes MB,MB       For review: 20,200 by default`;

export interface Options extends Record<'rounds' | 'hosts' | 'audit' | 'copy', number> {
  only: string[];
  sizes: number[];
  chart: string | undefined;
}

function whole(name: string, text: string, least = 1): number {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new Error(`--${name} takes a whole number from ${least}, not "${text}".`);
}

/** Ends the process after `--help`, or if an option is wrong. */
export function readOptions(): Options {
  try {
    const { values } = parseArgs({
      options: {
        rounds: { type: 'string', default: '3' },
        only: { type: 'string', default: MEASURES.join() },
        hosts: { type: 'string', default: '500' },
        audit: { type: 'string', default: '1000000' },
        chart: { type: 'string' },
        copy: { type: 'string', default: '1000' },
        sizes: { type: 'string', default: '20,200' },
        help: { type: 'boolean', short: 'h' },
      },
    });
    if (values.help) return (console.log(USAGE), process.exit(0));
    const only = values.only.split(',');
    const unknown = only.find((measure) => !MEASURES.includes(measure));
    if (unknown !== undefined) throw new Error(`There is no measure "${unknown}".`);
    return {
      only,
      chart: values.chart,
      rounds: whole('rounds', values.rounds),
      hosts: whole('hosts', values.hosts, 10),
      audit: whole('audit', values.audit, 0),
      copy: whole('copy', values.copy),
      sizes: values.sizes.split(',').map((size) => whole('sizes', size)),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    return process.exit(2);
  }
}
