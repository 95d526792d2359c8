import { expect, test } from "bun:test";
import { htmlToMarkdown } from "./html.ts";

const markdown = (html) => htmlToMarkdown(html, "https://a.test/docs/page");
const PROSE = "<p>This paragraph says enough, at enough length, and with enough commas, to be an article.</p>".repeat(
  12,
);

test("an article is kept, and what surrounds it dropped", () => {
  const text = markdown(`<title>Guide</title><nav>MENU</nav><script>SCRIPT</script><div class="sidebar">ADVERT</div>
    <article><h2>Use</h2>${PROSE}<p hidden>UNSEEN</p><p>See <a href="../api">the API</a>.</p></article>`);
  expect(text).toStartWith("# Guide\n\n## Use\n\nThis paragraph");
  expect(text).toEndWith("See [the API](https://a.test/api).");
  expect(text).not.toMatch(/MENU|SCRIPT|ADVERT|UNSEEN/);
});

test("a page that is mostly not an article keeps all its content", () => {
  const links = Array.from({ length: 200 }, (_, n) => `<li><a href="f${n}">function_${n}</a>`).join("");
  const text = markdown(`<article>${PROSE}</article><div class="sidebar"><ul>${links}</ul></div>`);
  expect(text).toContain("[function_199](https://a.test/docs/f199)");
});

test.each([
  ["a fragment", "just &lt;text&gt; in snake_case", "just <text> in snake_case"],
  ["a base", '<base href="/v2/"><a href="x">x</a>', "[x](https://a.test/v2/x)"],
  ["links that lead nowhere", '<a href="#a">a</a> <a href="javascript:b()">b</a>', "a b"],
  ["an image", '<p>See <img alt="a graph" src="data:image/png;base64,AAAA"></p>', "See [image: a graph]"],
  ["code", '<pre><code class="language-ts">a<br>  <b>```</b>\n</code></pre>', "````ts\na\n  ```\n````"],
  ["a table", "<table><tr><th>A<th>B<tr><td>x|y<td></table>", "| A | B |\n| --- | --- |\n| x\\|y |  |"],
  ["a table for layout", "<table><tr><td><pre>a\nb</pre></table>", "```\na\nb\n```"],
  ["nothing", "", ""],
  ["an empty shell", '<title>App</title><div id="root"></div>', ""],
])("%s", (_, html, expected) => {
  expect(markdown(html)).toBe(expected);
});

test("nesting and size are limited, but tags left open as HTML allows are not nesting", () => {
  expect(() => markdown("<div>".repeat(100_000))).toThrow("nested more than 500 deep");
  expect(() => markdown("<dd><li><p><object>".repeat(40_000))).toThrow("nested more than 500 deep");
  expect(() => markdown("<rt>".repeat(100_000))).toThrow("nested more than 500 deep");
  expect(() => markdown("<br>".repeat(200_001))).toThrow("more than 200000 elements");
  expect(markdown("<p>a<br>".repeat(600)).match(/a/g)).toHaveLength(600);
  expect(markdown("<div><span>a</div>".repeat(600)).match(/a/g)).toHaveLength(600);
});
