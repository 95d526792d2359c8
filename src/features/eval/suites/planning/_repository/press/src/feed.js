import { readFileSync } from "node:fs";
import { escapeText } from "./markup.js";
import { absolute, postAddress } from "./urls.js";

const byline = (author) => Object.values(author).join(", ");

export function renderFeed(posts) {
  const authors = JSON.parse(readFileSync("authors.json", "utf8"));
  const items = posts.map((post) => {
    const title = escapeText(`${post.title}, by ${byline(authors[post.author])}`);
    return `<item><title>${title}</title><link>${absolute(postAddress(post))}</link></item>`;
  });
  return `<rss version="2.0"><channel>${items.join("")}</channel></rss>`;
}
