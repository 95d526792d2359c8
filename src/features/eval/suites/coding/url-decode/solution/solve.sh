. "$(dirname "$0")/../../_shared/edit.sh"
swap CHANGES.md '## Unreleased' $'## Unreleased\n\n- Added `url_decode`.'
swap src/textkit.h 'length);' $'length);\nlong url_decode(char *out, size_t size, const char *in, size_t length);'
cat >>src/url.c <<'END'

static int digit(char c) {
  const char *found = memchr(HEX, c >= 'a' && c <= 'f' ? c - 'a' + 'A' : c, 16);
  return found ? (int)(found - HEX) : -1;
}

long url_decode(char *out, size_t size, const char *in, size_t length) {
  struct sink sink = {out, size, 0};
  for (size_t i = 0; i < length; i++) {
    char byte = in[i] == '+' ? ' ' : in[i];
    if (byte == '%') {
      int is_whole = i + 2 < length && digit(in[i + 1]) >= 0 && digit(in[i + 2]) >= 0;
      byte = is_whole ? (char)(digit(in[i + 1]) * 16 + digit(in[i + 2])) : '\0';
      i += 2;
    }
    if (byte == '\0') {
      if (size > 0) out[0] = '\0';
      return TK_BAD_INPUT;
    }
    sink_put(&sink, byte);
  }
  return sink_end(&sink);
}
END
