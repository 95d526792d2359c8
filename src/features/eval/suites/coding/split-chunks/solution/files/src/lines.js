/** `chunks` is an iterable of bytes, such as a file's stream. */
export async function* lines(chunks) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of chunks) {
    const complete = (rest + decoder.decode(chunk, { stream: true })).split(/\r?\n/);
    rest = complete.pop();
    yield* complete;
  }
  rest += decoder.decode();
  if (rest) yield rest;
}
