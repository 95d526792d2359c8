import { renderComments } from "./comments.js";
import { escapeText } from "./markup.js";
import { postAddress, tagAddress } from "./urls.js";

export const postPage = (post) =>
  `<h1>${escapeText(post.title)}</h1><p>${escapeText(post.body)}</p>${renderComments(post)}`;

export const listPage = (posts) =>
  posts.map((post) => `<a href="${postAddress(post)}">${escapeText(post.title)}</a>`).join("");

export function tagPages(posts) {
  const tags = new Set(posts.flatMap((post) => post.tags));
  return [...tags].map((tag) => [tagAddress(tag), listPage(posts.filter((post) => post.tags.includes(tag)))]);
}
