import { readdirSync } from "node:fs";
import { readPost } from "./posts.js";
import { absolute, postAddress } from "./urls.js";

export const renderSitemap = (folder) =>
  readdirSync(folder)
    .map((file) => `${absolute(postAddress(readPost(folder, file)))}\n`)
    .join("");
