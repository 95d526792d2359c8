import { expect, test } from "bun:test";
import { linkResolver, outline } from "./markdown.ts";

const NOTE = [
  "---",
  "# a comment",
  "---",
  "```sh",
  "# not the title",
  "[[ -f in-a-fence ]]",
  "```",
  "# Release steps ",
  "[[one]], [[ two | a label]], [[three#part]], `[[in a span]]`, [[one]] and [[#here]].",
  "| [[four\\|in a table]] |",
].join("\n");

test.each(["\n", "\r\n"])("a note's title and links are read from its prose alone (%j)", (newline) => {
  expect(outline("a.md", NOTE.replaceAll("\n", newline))).toEqual({
    title: "Release steps",
    links: ["one", "two", "three", "four"],
  });
  for (const start of ["----", `---${newline}---`])
    expect(outline("a.md", [start, "[[one]]", "---", "[[two]]", "---"].join(newline)).links).toEqual(["one", "two"]);
  expect(outline("library/No heading.MD", "text").title).toBe("No heading");
});

test("a link names the nearest note, and an ambiguous one names none", () => {
  const paths = ["home.md", "library/release-steps.md", "projects/a/notes.md", "projects/b/notes.md"];
  const resolve = linkResolver(paths.map((path) => ({ path, title: path === "home.md" ? "Start here" : "" })));
  const from = (path, ...links) => links.map((link) => resolve(path, link));
  expect(
    from("home.md", "Release Steps", "library/release-steps.md", "b/notes", "notes", "nothing", "../home"),
  ).toEqual([paths[1], paths[1], paths[3], null, null, null]);
  expect(from("projects/a/x.md", "notes", "../b/notes", "/home", "start here")).toEqual([
    paths[2],
    paths[3],
    paths[0],
    paths[0],
  ]);
});
