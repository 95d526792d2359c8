import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { layOutTree } from "./tree-lines.ts";

test("each message has one line, after its parent's, and only the current branch is at the margin", async () => {
  await fc.assert(
    fc.property(fc.array(fc.nat(), { minLength: 1, maxLength: 40 }), fc.nat(), (picks, leaf) => {
      const messages = picks.map((pick, at) => ({ entryId: at + 1, parentId: pick % (at + 1) || null, kind: "reply" }));
      for (let at = messages[leaf % messages.length]; at; at = messages[at.parentId - 1]) at.isOnBranch = true;
      const lines = layOutTree(messages);
      const order = lines.map(({ message }) => message.entryId);
      expect(order.toSorted((a, b) => a - b)).toEqual(messages.map(({ entryId }) => entryId));
      for (const [at, { message, lead }] of lines.entries()) {
        expect(order.indexOf(message.parentId)).toBeLessThan(at);
        expect(lead === "Agent:").toBe(!!message.isOnBranch);
      }
    }),
    { seed: 9 },
  );
});
