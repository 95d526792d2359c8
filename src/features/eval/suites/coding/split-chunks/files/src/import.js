import { lines } from "./lines.js";

export async function importRecords(chunks, save) {
  let number = 0;
  let saved = 0;
  for await (const line of lines(chunks)) {
    number++;
    if (line.trim() === "") continue;
    await save(parse(line, number));
    saved++;
  }
  return saved;
}

function parse(line, number) {
  try {
    return JSON.parse(line);
  } catch (cause) {
    throw new Error(`line ${number}: not JSON`, { cause });
  }
}
