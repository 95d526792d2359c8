/** `chunks` is an iterable of bytes, such as a file's stream. */
export async function* lines(chunks) {
  for await (const chunk of chunks) {
    const text = new TextDecoder().decode(chunk);
    yield* text.replace(/\r?\n$/, "").split(/\r?\n/);
  }
}
