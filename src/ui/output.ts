/** Writing to stdout so that nothing is lost to a slow reader and a closed pipe is no crash. */

const READER_GONE = ["EPIPE", "ECONNRESET", "ENOTCONN"];

const closed = Promise.withResolvers<void>();
let isClosed = false;
let failure: string | undefined;
let sink: Bun.FileSink | undefined;

/** Resolves when the reader has gone. Later writes are dropped. */
export const stdoutClosed = closed.promise;

/** Why output was lost, as to a full disk. A reader that goes away is no failure. */
export const stdoutFailure = () => failure;

/** Resolves when the reader has room for more. */
export async function writeOut(text: string) {
  if (isClosed) return;
  try {
    sink ??= Bun.stdout.writer();
    await Promise.all([sink.write(text), sink.flush()]);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (!READER_GONE.includes(code)) failure = message;
    isClosed = true;
    closed.resolve();
  }
}

/** JSON allows U+2028 and U+2029 as they are, but many readers take them for line breaks. C1 controls steer terminals. */
export const jsonLine = (value: unknown) =>
  `${JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;

export const writeJson = (value: unknown) => writeOut(jsonLine(value));
