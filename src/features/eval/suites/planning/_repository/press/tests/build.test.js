import assert from "node:assert/strict";
import { test } from "node:test";
import { buildSite } from "../src/build.js";

test("a post is listed on the front page and under its tags", () => {
  const site = new Map(buildSite("posts"));
  for (const address of ["/", "/tags/food/"]) assert.match(site.get(address), /The café reopens/);
});
