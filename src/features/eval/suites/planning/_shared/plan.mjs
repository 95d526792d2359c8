/** Takes a plan's Markdown apart. */

const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*(\w*).*\n([\s\S]*?)^[ \t]*\1.*$/gm;
const HEADING = /^(#+) +(.*?)[: ]*$/;
const DESCRIBES = /^(goals?|findings|context|background|summary|out of scope|non-goals)$/i;

/** Code in backticks, or a word outside them that can only be a file or a symbol. */
const MENTION =
  /`([^`\n]+)`|(?<![\w/.:-])([\w./-]+\.[a-z]{2,4}\b(?!\()|\w+\(\)|[a-z]{2,}[A-Z][a-z]\w*|[A-Z]+_[A-Z_]+\b)/g;

const ANOTHER_NOUN = "to|in|into|inside|of|from|with|at|on|by|for|via|using|that|which|calls?|calling|uses?";

/** A lead, then at most `most` words that are still about its object: "add a small helper", but not "add a call to". */
const leadsTo = (leads, most) =>
  new RegExp(String.raw`\b(?:${leads})(?:[^\w.;]+(?!(?:${ANOTHER_NOUN})\b)[\w'-]+){0,${most}}[^\w.;]*$`, "i");

const MAKES = leadsTo(
  "new|add(?:s|ing)?|creat(?:es?|ing)|introduces?|defines?|writes?|extracts?|exports?|named|call it",
  7,
);
const RENAMES = /\brenam\w+ [^.;]* to\W*$/i;
const MARKED_NEW = /^[^\w\n.]{0,8}(?:(?:is |as )?a )?new\b/i;
const DENIES = leadsTo(String.raw`no|not|nor|neither|without|instead of|rather than|such as|for example|e\.g\.`, 2);
const DENIED = /^\W*(?:does(?: not|n't) exist|do(?: not|n't) exist|is(?: not|n't) (?:defined|there)|is missing)/i;

export function readPlan(markdown) {
  const text = markdown.replaceAll("\r\n", "\n");
  const blocks = [...text.matchAll(FENCE)].map(([, , language, code]) => ({ language, code }));
  const prose = text.replace(FENCE, "").replace(/https?:\/\/[^\s`]+/g, "");
  return { blocks, mentions: mentionsIn(prose), work: workIn(text) };
}

function mentionsIn(prose) {
  // A line that is only wrapped goes on from the one before.
  const passages = prose.split(/\n(?=\s*(?:$|[-*+|#]|\d+[.)] ))|(?<=^#.*)\n/m);
  return passages.flatMap((passage) =>
    [...passage.matchAll(MENTION)].map(({ 0: whole, 1: code, index }) => {
      const before = passage.slice(0, index).replace(/`[^`]*`/g, "it");
      const rest = passage.slice(index + whole.length);
      return {
        text: code ?? whole,
        before,
        isNew: whole.includes("(new)") || MARKED_NEW.test(rest) || MAKES.test(before) || RENAMES.test(before),
        isClaim: !DENIES.test(before) && !DENIED.test(rest),
      };
    }),
  );
}

/** All but the title and the sections that only describe: to restate a request is not to plan it. */
function workIn(text) {
  let skippedLevel = Infinity;
  const lines = text.replace(FENCE, (block) => block.replace(/^#/gm, " #")).split("\n");
  return lines
    .filter((line) => {
      const [, marks, title] = HEADING.exec(line) ?? [];
      if (marks && marks.length <= skippedLevel) skippedLevel = DESCRIBES.test(title) ? marks.length : Infinity;
      return skippedLevel === Infinity && marks !== "#";
    })
    .join("\n");
}
