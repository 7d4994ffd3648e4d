import { z } from 'zod';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

const opening = z.object({ workspace: s.ref, host: s.ref });

/** Workspaces and hosts. */
export const placeMethods = {
  'workspace.create': {
    description: 'Create a workspace, with the caller as its admin.',
    input: z.object({ name: s.name }),
    output: z.object({ id: s.id, name: z.string() }),
    permission: 'user', servedBy: 'relay', changes: true,
    audit: ['name'],
    rest: ['POST', '/workspaces'],
  },
  'workspace.list': {
    description: "List the caller's workspaces, with their members and hosts.",
    input: s.empty,
    output: z.array(s.workspace),
    permission: 'user', servedBy: 'relay', changes: false,
    rest: ['GET', '/workspaces'],
  },
  'workspace.add': {
    description: 'Add a member, or change their role.',
    input: z.object({ workspace: s.ref, user: s.ref, role: s.role }),
    output: s.empty,
    permission: 'workspace:admin', servedBy: 'relay', changes: true,
    audit: ['user', 'role'],
    rest: ['PUT', '/workspaces/:workspace/members/:user'],
  },
  'workspace.remove': {
    description: 'Remove a member and cut their live views.',
    input: z.object({ workspace: s.ref, user: s.ref }),
    output: s.empty,
    permission: 'workspace:admin', servedBy: 'relay', changes: true,
    audit: ['user'],
    rest: ['DELETE', '/workspaces/:workspace/members/:user'],
  },
  'workspace.allowHost': {
    description: "Open the caller's host to one of their workspaces, whose operators may then start sessions on it.",
    input: opening,
    output: s.empty,
    permission: 'host:owner', servedBy: 'relay', changes: true,
    audit: [],
    rest: ['PUT', '/workspaces/:workspace/hosts/:host'],
  },
  'workspace.denyHost': {
    description: "Close the caller's host to a workspace. Its sessions there move to the caller's private workspace.",
    input: opening,
    output: z.object({ moved: z.array(z.string()) }),
    permission: 'host:owner', servedBy: 'relay', changes: true,
    audit: ['moved'],
    rest: ['DELETE', '/workspaces/:workspace/hosts/:host'],
  },

  'host.enroll': {
    description: "Make the one-time code with which a machine becomes the caller's host.",
    input: z.object({ name: s.name }),
    output: z.object({ code: z.string(), url: z.string(), expiresAt: s.time }),
    permission: 'user', servedBy: 'relay', changes: true, secret: true,
    audit: ['name'],
    rest: ['POST', '/hosts'],
  },
  'host.redeem': {
    description: "Exchange an enrolment code for a host's token.",
    input: z.object({ code: s.secret }),
    output: z.object({ hostId: s.id, name: z.string(), token: z.string(), relayId: s.id, ownerId: s.id }),
    permission: 'anyone', servedBy: 'relay', changes: true, secret: true,
    audit: ['name'],
    rest: ['POST', '/hosts/redeem'],
  },
  'host.list': {
    description: 'List the hosts that the caller owns or that are open to their workspaces.',
    input: s.empty,
    output: z.array(s.host),
    permission: 'user', servedBy: 'both', changes: false,
    rest: ['GET', '/hosts'],
  },
  'host.remove': {
    description: "Revoke the caller's host. Its sessions keep running on that machine.",
    input: z.object({ host: s.ref }),
    output: s.empty,
    permission: 'host:owner', servedBy: 'relay', changes: true,
    audit: [],
    rest: ['DELETE', '/hosts/:host'],
  },

  'host.describe': {
    description: "Say how this machine's host runs and where it is enrolled.",
    input: s.empty,
    output: z.object({
      pid: z.int(),
      onDemand: z.boolean(),
      online: z.boolean(),
      enrolment: z.object({ hostId: s.id, name: z.string(), url: z.string(), relayId: s.id }).nullable(),
    }),
    permission: 'local', servedBy: 'local', changes: false,
  },
  'host.join': {
    description: "Enrol this machine's host with a relay, and wait until it is online.",
    input: z.object({ url: z.url(), code: s.secret }),
    output: z.object({ hostId: s.id, name: z.string() }),
    permission: 'local', servedBy: 'local', changes: true,
    audit: 'journal',
  },
  'host.ticket': {
    description: 'Leave a directory and environment with the host, for one `session.start` or `session.restart`.',
    input: z.object({ cwd: s.text(4096), env: s.environment, umask: s.count.max(0o777).optional() }),
    output: z.object({ ticket: z.string() }),
    permission: 'local', servedBy: 'local', changes: false, secret: true,
  },
  'host.stop': {
    description: "Stop this machine's host. Its sessions keep running.",
    input: s.empty,
    output: z.object({ pid: z.int() }),
    permission: 'local', servedBy: 'local', changes: true,
    audit: 'journal',
  },
} as const satisfies MethodTable;
