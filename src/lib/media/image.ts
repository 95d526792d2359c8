/** Checks each image: one that a service rejects stays in the conversation and spoils every later request. */
import { codeOf, messageOf } from "../errors.ts";

export const MAX_IMAGE_FILE_BYTES = 32_000_000;
const MAX_PIXELS = 64_000_000;
const MAX_SIDE = 2_000;
/** Far below a service's limit for one image, since a whole request has a limit too. */
const MAX_SENT_BYTES = 1_500_000;
const JPEG_QUALITIES = [85, 60, 30];
const DAMAGED = "it is damaged or cut short";

const CAUSES: Record<string, string> = {
  ERR_IMAGE_TOO_MANY_PIXELS: `it has over ${MAX_PIXELS / 1e6} million pixels. Crop it or scale it down`,
  ERR_IMAGE_FORMAT_UNSUPPORTED: "its format cannot be decoded here. Convert it to PNG or JPEG",
  ERR_IMAGE_DECODE_FAILED: DAMAGED,
};

interface PreparedImage {
  part: { type: "image"; mediaType: `image/${"png" | "jpeg"}`; data: string };
  /** Such as "4000x3000 JPEG image, shrunk to 2000x1500". */
  description: string;
}

/** `start` need only be the file's first bytes. */
export const isImage = (start: Uint8Array) =>
  new Bun.Image(start).metadata().then(
    () => true,
    (error) => codeOf(error) !== "ERR_IMAGE_UNKNOWN_FORMAT",
  );

/** Returns a PNG or a JPEG, the two formats that every service takes. */
export async function prepareImage(bytes: Buffer, name: string): Promise<PreparedImage> {
  try {
    const open = () => new Bun.Image(bytes, { maxPixels: MAX_PIXELS });
    const { width, height, format } = await open().metadata();
    if (!isIntact(bytes, format, { pixelsOnly: true })) throw new Error(DAMAGED);

    const fitted = open().resize(MAX_SIDE, MAX_SIDE, { fit: "inside", withoutEnlargement: true });
    const encoded = await encodeSmall(fitted, format);
    const isShrunk = Math.max(width, height) > MAX_SIDE;
    // Services ignore Exif's rotation, and its GPS position is none of their business.
    const isFine =
      !isShrunk && bytes.length <= MAX_SENT_BYTES && !bytes.includes("Exif\0\0") && isIntact(bytes, format);
    const sent = isFine && (format === "png" || format === "jpeg") ? { format, bytes } : encoded;
    const shrunk = isShrunk ? `, shrunk to ${fitted.width}x${fitted.height}` : "";
    return {
      part: { type: "image", mediaType: `image/${sent.format}`, data: sent.bytes.toBase64() },
      description: `${width}x${height} ${format.toUpperCase()} image${shrunk}`,
    };
  } catch (error) {
    throw new Error(`${name} is an image that cannot be used: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}.`);
  }
}

async function encodeSmall(image: Bun.Image, source: Bun.Image.Format) {
  if (source !== "jpeg") {
    const bytes = await image.png().bytes();
    if (bytes.length <= MAX_SENT_BYTES) return { format: "png", bytes } as const;
  }
  for (const quality of JPEG_QUALITIES) {
    const bytes = await image.jpeg({ quality }).bytes();
    if (bytes.length <= MAX_SENT_BYTES) return { format: "jpeg", bytes } as const;
  }
  throw new Error("it does not compress enough. Crop it or scale it down");
}

const START_OF_SCAN = 0xda;
const END_OF_IMAGE = Buffer.of(0xff, 0xd9);
const PNG_SIGNATURE_BYTES = 8;

/**
 * The decoders accept some damage that a service may not, and fill a JPEG's missing part with grey. With `pixelsOnly`,
 * damage to a PNG's metadata, such as its colour profile, is ignored.
 */
function isIntact(bytes: Buffer, format: Bun.Image.Format, { pixelsOnly = false } = {}): boolean {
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
