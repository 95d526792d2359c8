import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { codeBlock } from "./content.ts";

test("no text gets out of its code block", () => {
  const unit = fc.constantFrom("`", "```", "~~~", "\n", " ", "<!--", "![](x)", "a", "\r", "\x1b]");
  return fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(Bun.markdown.html(codeBlock(text).content.text)).toMatch(/^<pre><code>[^<]*<\/code><\/pre>\n$/);
    }),
    { seed: 4, numRuns: 500 },
  );
});
