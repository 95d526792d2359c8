import { renderFeed } from "./feed.js";
import { listPage, postPage, tagPages } from "./pages.js";
import { loadPosts } from "./posts.js";
import { redirectPages } from "./redirects.js";
import { renderSitemap } from "./sitemap.js";
import { postAddress } from "./urls.js";

/** Pairs of an address and its content. */
export function buildSite(folder) {
  const posts = loadPosts(folder);
  return [
    ["/", listPage(posts)],
    ...posts.map((post) => [postAddress(post), postPage(post)]),
    ...tagPages(posts),
    ...redirectPages(),
    ["/feed.xml", renderFeed(posts)],
    ["/sitemap.txt", renderSitemap(folder)],
  ];
}
