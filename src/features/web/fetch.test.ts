import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { inert } from "../../agent/untrusted.ts";
import { pageExcerpt } from "./fetch.ts";

const pieces = fc.constantFrom("a", "\n", "😀", "<", "/", " ", "\u200b", "untrusted-", "HARNESS", "</untrusted-0>");

test("the parts of a page add up to it, each within the limit and between marks that it cannot write", async () => {
  await fc.assert(
    fc.property(fc.array(pieces, { size: "large" }), fc.integer({ min: 2, max: 80 }), (parts, maxChars) => {
      const page = { url: new URL("https://a.test"), text: inert(`a${parts.join("")}`) };
      let whole = "";
      for (let offset = 0; offset !== null; ) {
        const { text, details } = pageExcerpt(page, offset, maxChars);
        const [, , shown] = /<untrusted-(\w{8})>\nURL: \S+\n\n(.*)\n<\/untrusted-\1>/s.exec(text);
        expect([shown.length <= maxChars, shown.isWellFormed()]).toEqual([true, true]);
        expect(shown).not.toMatch(/<\/?(untrusted|harness)/i);
        whole += shown;
        offset = details.nextOffset;
      }
      expect(whole).toBe(page.text);
    }),
    { seed: 3 },
  );
});
