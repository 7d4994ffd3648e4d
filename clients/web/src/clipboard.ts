/** False if the browser refused, as it does for a page that is not in front. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}

/** A page served over plain HTTP has no `navigator.clipboard`, and this is its only way. */
function copyByCommand(text: string): boolean {
  const fill = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener('copy', fill, true);
  const copied = document.execCommand('copy');
  removeEventListener('copy', fill, true);
  return copied;
}

/** Null if the browser refused. Only a person's own click calls this, never a program. */
export async function readClipboard(): Promise<string | null> {
  try {
    return await navigator.clipboard.readText();
  } catch {
    return null;
  }
}

/** None if the browser refused. It may ask the person first. */
export async function readClipboardImages(): Promise<Blob[]> {
  try {
    const items = await navigator.clipboard.read();
    return await Promise.all(
      items.filter(({ types }) => types.includes('image/png')).map((item) => item.getType('image/png')),
    );
  } catch {
    return [];
  }
}
