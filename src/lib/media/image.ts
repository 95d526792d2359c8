/** An image that a service rejects stays in the conversation and spoils every later request, so each is proved here. */

import type { ImagePart } from "../../protocol/conversation.ts";
import { messageOf } from "../errors.ts";
import { codeOf } from "../files/errors.ts";
import { isIntact } from "./intact.ts";

export const MAX_IMAGE_FILE_BYTES = 32_000_000;
const MAX_PIXELS = 64_000_000;
const MAX_SIDE = 2_000;
/** Far below a service's limit for one image, since a whole request has a limit too. */
const MAX_SENT_BYTES = 1_500_000;
const JPEG_QUALITIES = [85, 60, 30];
const DAMAGED = "it is damaged or cut short";

interface PreparedImage {
  part: ImagePart;
  /** Such as "4000x3000 JPEG image, shrunk to 2000x1500". */
  description: string;
}

/** `start` need only be the file's first bytes. */
export const isImage = (start: Uint8Array) =>
  new Bun.Image(start).metadata().then(
    () => true,
    (error) => codeOf(error) !== "ERR_IMAGE_UNKNOWN_FORMAT",
  );

/** Gives a PNG or a JPEG, the two formats that every service takes. */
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
    throw new Error(`${name} is an image that cannot be used: ${whyUnusable(error)}.`);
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

function whyUnusable(error: unknown): string {
  switch (codeOf(error)) {
    case "ERR_IMAGE_TOO_MANY_PIXELS":
      return `it has over ${MAX_PIXELS / 1e6} million pixels. Crop it or scale it down`;
    case "ERR_IMAGE_FORMAT_UNSUPPORTED":
      return "its format cannot be decoded here. Convert it to PNG or JPEG";
    case "ERR_IMAGE_DECODE_FAILED":
      return DAMAGED;
    default:
      return messageOf(error);
  }
}
