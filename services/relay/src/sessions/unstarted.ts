import type { Call } from '@ptyline/protocol';
import { scopeOfApproval, sees } from '../approvals/records.ts';
import { userOf, type Context } from '../context.ts';
import type { Relay } from '../relay.ts';
import { mustHaveRole } from '../workspaces/directory.ts';

/** An `ssh.run` that had to ask has a handle and no session. True if the call is about one that the caller may see. */
export async function authoriseUnstarted({ approvals }: Relay, call: Call, context: Context): Promise<boolean> {
  const principal = userOf(context);
  const approval = call.name.startsWith('run.') ? await approvals.lookUp(String(call.input.run)) : undefined;
  if (!approval?.runId || approval.sessionId !== null || !sees(principal, approval)) return false;
  Object.assign(context.scope, scopeOfApproval(approval));
  mustHaveRole(principal, approval.workspace, call.method.changes ? 'operator' : 'observer');
  return true;
}
