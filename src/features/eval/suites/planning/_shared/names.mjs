/** Every file and symbol that a plan names must exist, unless the plan says that it will make it. */
import { isNamedBy } from "./repository.mjs";

const FILE =
  /(?<![\w/.*$>-])(?:[\w*-]+\/|\.\.?\/)*[\w*-][\w.*-]*\.(?:[cm]?[jt]s|jsonl?|md|py|sql|sh|ya?ml|toml)\b(?!\()/g;
const COMPOUND = /[a-z][A-Z]|[a-zA-Z]_[a-zA-Z]/;
const DECLARED = /(?<=\b(?:const|let|function|class) +)\w+|\w+(?= *(?:=(?![=>])|: ))/g;
const BRACKETED = /[({].*[)}]/g;

export const filesIn = (text) => (text.match(FILE) ?? []).filter((name) => name !== "Node.js");

/** A lone lower-case word could be anything, so it counts only when it is called. */
function symbolsIn(text) {
  const code = text.replace(FILE, "").replace(/"[^"]*"|'[^']*'|\S*\/\S*/g, "");
  const called = code.match(/[a-zA-Z]\w*(?=\()/g) ?? [];
  return [...called, ...(code.replace(BRACKETED, " ").match(/\w+/g) ?? []).filter((word) => COMPOUND.test(word))];
}

export function newNames({ mentions, blocks }) {
  const inProse = mentions.flatMap(({ text, before, isNew }) => {
    if (isNew) return [text, ...filesIn(text), ...symbolsIn(text), ...wordsInBrackets(text)];
    // "Add tests in x.test.js" is how people say that they will make it.
    const tests = /\b(add|create|write|new)\b[^.;]*$/i.test(before) ? filesIn(text).filter(isTest) : [];
    return [...tests, ...(text.match(DECLARED) ?? []), ...wordsInBrackets(text)];
  });
  const names = new Set([...inProse, ...blocks.flatMap(({ code }) => code.match(DECLARED) ?? [])]);
  const files = [...names].flatMap(filesIn);
  return {
    has: (name) => names.has(name),
    hasFile: (name) => files.some((file) => isNamedBy(file, name) || isNamedBy(name, file)),
  };
}

export const isTest = (file) => file.includes(".test.");

/** Parameters and keys, which a plan chooses as it goes. */
const wordsInBrackets = (text) => (text.match(BRACKETED) ?? []).flatMap((inside) => inside.match(/\w+\b(?!\()/g) ?? []);

export function nameFaults({ mentions }, repository, introduced) {
  const claims = mentions.filter(({ isClaim }) => isClaim).map(({ text }) => text);
  const invented = (kind, namesIn, exists) =>
    [...new Set(claims.flatMap(namesIn))].filter((name) => !exists(name)).map((detail) => ({ kind, detail }));
  return [
    ...invented("invented-file", filesIn, (name) => introduced.hasFile(name) || repository.hasFile(name)),
    ...invented("invented-symbol", symbolsIn, (name) => introduced.has(name) || repository.hasSymbol(name)),
  ];
}
