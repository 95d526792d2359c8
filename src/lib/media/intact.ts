/** The decoders forgive some damage that a service may not, and fill a JPEG's missing part with grey. */

const START_OF_SCAN = 0xda;
const END_OF_IMAGE = Buffer.of(0xff, 0xd9);
const PNG_SIGNATURE_BYTES = 8;

/** With `pixelsOnly`, damage to what merely describes a PNG, such as its colour profile, is passed over. */
export function isIntact(bytes: Buffer, format: Bun.Image.Format, { pixelsOnly = false } = {}): boolean {
  if (format === "jpeg") return jpegReachesItsEnd(bytes);
  return format !== "png" || pngChecksumsHold(bytes, pixelsOnly);
}

/** Segments are stepped over, since a thumbnail inside one has an end too. */
function jpegReachesItsEnd(bytes: Buffer): boolean {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at + 1] !== START_OF_SCAN) {
    const isSegment = bytes[at] === 0xff && bytes[at + 1] !== 0xff;
    at += isSegment ? 2 + bytes.readUInt16BE(at + 2) : 1;
  }
  return bytes.includes(END_OF_IMAGE, at);
}

/** A chunk is its length, its type, its data, and a checksum of those two. */
function pngChecksumsHold(bytes: Buffer, pixelsOnly: boolean): boolean {
  for (let at = PNG_SIGNATURE_BYTES; at + 12 <= bytes.length; ) {
    const end = at + 8 + bytes.readUInt32BE(at);
    const type = bytes.toString("latin1", at + 4, at + 8);
    if (end + 4 > bytes.length) return false;
    const matters = !pixelsOnly || /^[A-Z]/.test(type);
    if (matters && Bun.hash.crc32(bytes.subarray(at + 4, end)) !== bytes.readUInt32BE(end)) return false;
    if (type === "IEND") return true;
    at = end + 4;
  }
  return false;
}
