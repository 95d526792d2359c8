import { foldKey, readFrontmatter, textField } from "../../lib/frontmatter.ts";

const KEYS = ["name", "description", "whentouse", "disablemodelinvocation"];

/** Throws, in words for the file's author, when the text gives no skill. Keys that name tools or models are ignored. */
export function parseSkill(text: string) {
  const { fields, body } = readFrontmatter(text, (key) => KEYS.includes(foldKey(key)));
  const description = textField(fields, "description");
  if (!description) throw new Error('It has no description. Add "description:", saying when to use it.');
  return {
    description: `${description} ${textField(fields, "whentouse")}`.replace(/\s+/g, " ").trim(),
    manual: /^(true|yes|on|1)$/i.test(textField(fields, "disablemodelinvocation")),
    text: body,
  };
}
