import { z } from 'zod';
import { FILE_SHAPES } from '../files.ts';
import * as s from '../schemas.ts';
import type { MethodTable } from './method.ts';

/** A host or an SSH profile, by name or id. `workspace` tells namesakes apart. */
export const placeFields = { place: s.ref, workspace: s.ref.optional() };

const { stat, list, read, write, mkdir, remove, move } = FILE_SHAPES;
const named = { place: z.string() };
const onPlace = { permission: 'place:operator', agents: true, servedBy: 'relay' } as const;

/** Files on a host's disk, or on the server of an SSH profile. */
export const fileMethods = {
  'file.stat': {
    description:
      "Describe a file on a host or an SSH profile's server, or with `follow` what a symlink leads to. With `readable`, fail as reading it would. A relative path starts at the home directory there.",
    input: stat.input.extend(placeFields),
    output: stat.output,
    ...onPlace,
    changes: false,
    rest: ['GET', '/places/:place/stat'],
  },
  'file.list': {
    description:
      'List a directory by name, a page at a time. Give `next` as `after` for the next page. With `orItself`, a file gives its own entry.',
    input: list.input.extend(placeFields),
    output: list.output,
    ...onPlace,
    changes: false,
    rest: ['GET', '/places/:place/list'],
  },
  'file.read': {
    description:
      'Read up to 1 MiB of a file, as text, or as base64 if it is not text. A negative `offset` counts from the end. Give `next` as `offset` to read on.',
    input: read.input.extend(placeFields),
    output: read.output,
    ...onPlace,
    changes: false,
    rest: ['GET', '/places/:place/read'],
  },
  'file.write': {
    description: 'Write a whole file of up to 1 MiB. It appears only when whole, and replaces one only with `force`.',
    input: write.input.extend(placeFields),
    output: write.output.extend(named),
    ...onPlace,
    changes: true,
    audit: ['place', 'path', 'size', 'sha256', 'force'],
    rest: ['POST', '/places/:place/write'],
  },
  'file.mkdir': {
    description: 'Make a directory. With `parents`, also those above it, and one that exists is no error.',
    input: mkdir.input.extend(placeFields),
    output: mkdir.output.extend(named),
    ...onPlace,
    changes: true,
    audit: ['place', 'path', 'made'],
    rest: ['POST', '/places/:place/mkdir'],
  },
  'file.remove': {
    description:
      'Remove a file or symlink, or with `recursive` a directory and all in it. It follows no symlink. With `force`, a missing path is no error.',
    input: remove.input.extend(placeFields),
    output: remove.output.extend(named),
    ...onPlace,
    changes: true,
    audit: ['place', 'path', 'removed'],
    rest: ['POST', '/places/:place/remove'],
  },
  'file.move': {
    description:
      'Rename a file or directory within one place, or move it into the directory `to`. It replaces a file only with `force`.',
    input: move.input.extend(placeFields),
    output: move.output.extend(named),
    ...onPlace,
    changes: true,
    audit: ['place', 'path', 'to', 'force'],
    rest: ['POST', '/places/:place/move'],
  },
} as const satisfies MethodTable;
