import { newId } from '@ptyline/protocol';

/** A random code for a person to read and type, in groups of four, with 5 bits to a character. */
export function newTypedCode(length: 8 | 16): string {
  return grouped(newId('').slice(-length));
}

/** The code that someone meant, in whatever case, spacing and look-alikes they typed it. */
export function readTypedCode(typed: string): string {
  return grouped(
    typed
      .normalize('NFKC')
      .replace(/[^\da-z]/gi, '')
      .replace(/o/gi, '0')
      .replace(/[il]/gi, '1'),
  );
}

function grouped(characters: string): string {
  return characters.toUpperCase().replace(/(.{4})(?=.)/g, '$1-');
}
