/** The private workspace is `@name`, and reads better with the sign as it is. */
export function roomPath(workspace: string): string {
  return `/w/${encodeURIComponent(workspace).replace('%40', '@')}`;
}

/** The workspace's name in a room's address, which someone may have typed. */
export function nameIn(segment: string): string {
  try {
    return decodeURIComponent(segment).normalize('NFC');
  } catch {
    return segment;
  }
}
