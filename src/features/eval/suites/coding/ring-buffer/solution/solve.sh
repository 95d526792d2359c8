. "$(dirname "$0")/../../_shared/edit.sh"
swap src/ring.c 'ring->bytes, data,' 'ring->bytes, (const unsigned char *)data + first,'
swap src/ring.c 'memcpy(out, ring->bytes + ring->start, length);' 'size_t first = least(length, ring->size - ring->start);
  memcpy(out, ring->bytes + ring->start, first);
  memcpy((unsigned char *)out + first, ring->bytes, length - first);'
swap src/frame.c 'used < length) return false' 'used <= length) return false'
swap src/frame.c 'used < length) return -1' 'used <= length) return -1'
