import { readFileSync } from "node:fs";
import { escapeText } from "./markup.js";

const anchorOf = (comment, place) => `${encodeURIComponent(comment.from)}-${place}`;

export const renderComments = (post) =>
  JSON.parse(readFileSync("comments.json", "utf8"))
    .filter((comment) => comment.post === post.file)
    .map(
      (comment, place) => `<p id="${anchorOf(comment, place)}">${escapeText(`${comment.name}: ${comment.text}`)}</p>`,
    )
    .join("");
