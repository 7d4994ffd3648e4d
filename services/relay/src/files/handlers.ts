import { bytesOfData, hasCode, LIMITS, PtylineError, type CallOptions, type FILE_CALLS } from '@ptyline/protocol';
import type { z } from 'zod';
import { found, type Handlers, type Handling } from '../context.ts';
import type { Relay } from '../relay.ts';
import { changesFiles } from './acts.ts';
import { mustBeAllowed, type FileAct } from './allowed.ts';
import { auditFiles } from './audit.ts';
import { nameOf, wireOf } from './places.ts';

type Calls = typeof FILE_CALLS;

export function fileHandlers(relay: Relay): Pick<Handlers, keyof Calls> {
  /** Has the place's host do an act, once the caller may. */
  async function ask<M extends keyof Calls>(
    context: Handling,
    method: M,
    input: z.input<Calls[M]['input']>,
    act: Omit<FileAct, 'place'>,
  ): Promise<z.output<Calls[M]['output']>> {
    const place = found(context, 'place');
    const whole = { ...act, place };
    const link = relay.links.to(place.host);
    const pass = await mustBeAllowed(relay, context, whole);
    // Removing a tree, or moving it to another disk, takes as long as it takes.
    const slow = act.verb === 'remove' || act.verb === 'move';
    const options: CallOptions = slow ? { signal: context.call.signal, timeout: LIMITS.longestWait } : {};
    try {
      const output = await link.demand<keyof Calls>(method, { ...input, ...wireOf(relay, place) }, options);
      await ('next' in output && output.next !== null ? pass.interrupted() : pass.finished());
      return output as z.output<Calls[M]['output']>;
    } catch (error) {
      if (hasCode(error, 'host_key_unknown', 'host_key_changed', 'unsupported_version')) await pass.unused();
      // No answer came, and the host may have done it.
      if (changesFiles(whole) && hasCode(error, 'host_offline', 'timeout'))
        await auditFiles(relay, context, method, [{ path: act.path, to: act.to, unconfirmed: true }]);
      throw error;
    }
  }

  const record = <T extends object>(context: Handling, output: T): Promise<T & { place: string }> =>
    context.commit(() => Promise.resolve({ ...output, place: nameOf(found(context, 'place')) }));

  return {
    'file.stat': (input, context) =>
      ask(context, 'file.stat', input, {
        verb: 'stat',
        path: input.path,
        follow: input.follow,
        readable: input.readable,
      }),
    'file.list': (input, context) =>
      ask(context, 'file.list', input, { verb: 'list', path: input.path, continues: input.after !== undefined }),
    async 'file.read'(input, context) {
      const piece = await ask(context, 'file.read', input, {
        verb: 'read',
        path: input.path,
        continues: input.offset > 0,
      });
      const { path, offset, length: size, sha256 } = piece;
      await auditFiles(relay, context, 'file.read', [{ path, size, sha256, ...(offset > 0 && { offset }) }]);
      return piece;
    },
    async 'file.write'(input, context) {
      const { path, force, parents, mode } = input;
      const act = { verb: 'write', path, force, parents, mode, content: bytesOfData(input) } as const;
      return record(context, await ask(context, 'file.write', input, act));
    },
    async 'file.mkdir'({ path, parents }, context) {
      return record(context, await ask(context, 'file.mkdir', { path, parents }, { verb: 'mkdir', path, parents }));
    },
    async 'file.remove'({ path, recursive, force }, context) {
      const input = { path, recursive, force };
      const { stopped, ...done } = await ask(context, 'file.remove', input, { verb: 'remove', ...input });
      if (!stopped) return record(context, done);
      await auditFiles(relay, context, 'file.remove', [{ ...done, incomplete: true }]);
      throw PtylineError.from(stopped);
    },
    async 'file.move'({ path, to, force }, context) {
      const input = { path, to, force };
      return record(context, await ask(context, 'file.move', input, { verb: 'move', ...input }));
    },
  };
}
