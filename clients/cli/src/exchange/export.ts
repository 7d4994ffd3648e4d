import { extname } from 'node:path';
import { download } from '@ptyline/client';
import { hasCode, type Input } from '@ptyline/protocol';
import { InvalidArgumentError } from 'commander';
import { connectRelay, relayOf, using } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { save } from './saving.ts';

/** Each format, and the other words and file extensions that mean it. */
export type Formats<Format extends string> = Record<Format, string[]>;

export function formatIn<Format extends string>(formats: Formats<Format>): (text: string) => Format {
  return (text) => {
    const format = formatNamed(formats, text);
    if (!format) throw new InvalidArgumentError(`It must be one of: ${Object.keys(formats).join(', ')}.`);
    return format;
  };
}

export function formatOfFile<Format extends string>(formats: Formats<Format>, path = ''): Format | undefined {
  return formatNamed(formats, extname(path).slice(1));
}

function formatNamed<Format extends string>(formats: Formats<Format>, word: string): Format | undefined {
  return (Object.keys(formats) as Format[]).find((format) => [format, ...formats[format]].includes(word.toLowerCase()));
}

/** Saves the file that a method gives the path of. */
export function exportFile<Method extends 'recording.export' | 'audit.export'>(
  invocation: Invocation,
  method: Method,
  input: Input<Method>,
  output: string | undefined,
): Promise<void> {
  return using(connectRelay(invocation), async (client) => {
    const { path, warnings = [] }: { path: string; warnings?: string[] } = await client.call(method, input);
    await save(invocation, output, download(relayOf(invocation), path)).catch(async (error: unknown) => {
      // A download that is cut carries no reason. If there is one, such as lost rights, asking again gives it.
      if (hasCode(error, 'disconnected') && client.peer) await client.call(method, input);
      throw error;
    });
    for (const warning of warnings) invocation.note(`Warning: ${warning}`);
  });
}
