const toPathSegment = (text) =>
  text
    .toLowerCase()
    .replace(/[^a-z0-9 ]/g, "")
    .replace(/ +/g, "-");

export const postAddress = (post) => `/news/${toPathSegment(post.title)}/`;

export const tagAddress = (tag) => `/tags/${toPathSegment(tag)}/`;

export const absolute = (address) => `https://news.example.com${address}`;
