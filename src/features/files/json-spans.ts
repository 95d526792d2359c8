/** Where values lie in a JSON text. Parsing and writing all of it would change its numbers, escapes and layout. */

export interface Span {
  /** Undefined in an array. */
  key: string | undefined;
  from: number;
  to: number;
}

/** The members of the object or array that opens at `start`. The text must be valid JSON. */
export function membersOf(json: string, start: number): Span[] {
  const members: Span[] = [];
  const token = /["{}[\],:]/g;
  token.lastIndex = start + 1;
  let [depth, from] = [0, start + 1];
  let key: string | undefined;
  for (let match = token.exec(json); match; match = token.exec(json)) {
    const [char] = match;
    if (char === '"') token.lastIndex = endOfString(json, match.index);
    else if ("{[".includes(char)) depth++;
    else if (depth > 0) depth -= Number("}]".includes(char));
    else {
      const text = json.slice(from, match.index);
      const blank = text.length - text.trimStart().length;
      if (char === ":") key = JSON.parse(text);
      else if (blank < text.length) members.push({ key, from: from + blank, to: from + text.trimEnd().length });
      if ("}]".includes(char)) break;
      from = token.lastIndex;
    }
  }
  return members;
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at + 1;
}
