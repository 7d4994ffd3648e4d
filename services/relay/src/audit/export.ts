import { auditFile, queryString, type AuditRow } from '@ptyline/protocol';
import { loadPrincipal } from '../access/principal.ts';
import { userOf, type Handlers } from '../context.ts';
import type { Relay } from '../relay.ts';

const TYPES = { jsonl: 'application/jsonl', csv: 'text/csv; charset=utf-8' };

export function auditExport(relay: Relay): Handlers['audit.export'] {
  return async (input, context) => {
    const { format, ...filters } = input;
    const { actor, address, download } = context;
    const file = { path: `/api/v1/audit/file?${queryString(input)}`, filename: `audit.${format}` };
    if (!download) return file;
    await relay.audit.record({ actor, action: 'audit.export', details: input });
    // Each page is a call with the caller's rights as they are then.
    const pages = auditFile(format, async (page) => {
      const principal = await loadPrincipal(relay.db, userOf(context).credential.id, Infinity);
      const request = { method: 'audit.list', input: { ...filters, ...page }, age: 0 };
      return (await relay.dispatcher.call(request, { principal, address })) as AuditRow[];
    });
    download({ filename: file.filename, type: TYPES[format], body: pages });
    return file;
  };
}
