import { expect, test } from "bun:test";
import { png } from "../../testing/pictures.ts";
import { isImage, prepareImage } from "./image.ts";

const GIF = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
const sent = async (bytes) => {
  const { part } = await prepareImage(bytes, "x");
  return { ...(await new Bun.Image(Buffer.from(part.data, "base64")).metadata()), ...part };
};

test("a small PNG or JPEG is sent as it is, and other formats as PNG", async () => {
  const small = png(40, 30, { noise: true });
  const jpeg = await new Bun.Image(small).jpeg().buffer();
  expect(await sent(small)).toMatchObject({ mediaType: "image/png", data: small.toBase64() });
  expect(await sent(jpeg)).toMatchObject({ mediaType: "image/jpeg", data: jpeg.toBase64() });
  for (const other of [GIF, await new Bun.Image(small).webp().buffer()]) {
    expect(await sent(other)).toMatchObject({ mediaType: "image/png", format: "png" });
  }
});

test("a large image is shrunk, whatever its shape", async () => {
  expect(await sent(png(4000, 1000))).toMatchObject({ width: 2000, height: 500 });
  expect(await sent(png(1, 9000))).toMatchObject({ width: 1, height: 2000 });
  const noisy = await sent(png(2000, 2000, { noise: true }));
  expect(noisy).toMatchObject({ mediaType: "image/jpeg", format: "jpeg", width: 2000 });
  expect(noisy.data.length).toBeLessThanOrEqual(2_000_000);
});

test("a photo is turned upright, and its Exif is left behind", async () => {
  const jpeg = await new Bun.Image(png(40, 20)).jpeg().buffer();
  const rotate90 = Buffer.from(
    "ffe10022457869660000" + "4d4d002a00000008" + "0001011200030000000100060000" + "00000000",
    "hex",
  );
  const result = await sent(Buffer.concat([jpeg.subarray(0, 2), rotate90, jpeg.subarray(2)]));
  expect(result).toMatchObject({ width: 20, height: 40 });
  expect(Buffer.from(result.data, "base64").includes("Exif")).toBe(false);
});

test("an image that is cut short is refused, in every format", async () => {
  const whole = png(200, 200, { noise: true });
  const image = () => new Bun.Image(whole);
  for (const bytes of [whole, await image().jpeg().buffer(), await image().webp().buffer()]) {
    for (const length of [30, bytes.length >> 1, bytes.length - 8]) {
      expect(await isImage(bytes.subarray(0, length))).toBe(true);
      await expect(prepareImage(bytes.subarray(0, length), "x")).rejects.toThrow("cut short");
    }
  }
});

test("a decompression bomb is refused from its header", async () => {
  await expect(prepareImage(png(1, 1, { claims: [30_000, 30_000] }), "x")).rejects.toThrow("million pixels");
});

test("other binaries are not images", async () => {
  expect(await isImage(Buffer.from("\x7fELF\0\0\0\0\0\0\0\0\0\0\0\0"))).toBe(false);
});
