export const outcomes = {
  "drafts are left out of the loaded posts": [
    /loadPosts|buildSite|build\.js/,
    /filter|exclud|skip|omit|drop|leaves? (\w+ )?out/i,
  ],
  "the key is read as text": [/["']true["']|\b(string|text|boolean)\b/i],
  "the sitemap, which reads the folder itself, leaves them out": [/renderSitemap|sitemap\.js/],
  "the flag is parsed": [/parseArgs|press\.js[^\n]*(option|flag)|(option|flag|--drafts)[^\n]*\b(in|to) \S*press\.js/i],
  "the README describes the key": [/README/],
};
