/** Short enough to type, and random enough never to collide in one store. */
export function newId(prefix: string): string {
  return `${prefix}_${crypto.getRandomValues(new Uint8Array(8)).toHex()}`;
}
