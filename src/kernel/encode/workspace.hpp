// The memory that a thread borrows to encode.
#pragma once

#include "base/pool.hpp"
#include "encode/pipeline.hpp"

namespace isotok {

struct Layout;

struct Range {
  size_t from = 0, to = 0;
  size_t size() const { return to - from; }
};

// Text i has the tokens from `bounds[i]` to `bounds[i + 1]`.
struct Encoded : Output {
  Buffer<int64_t> bounds;

  size_t length(size_t text) const { return bounds[text + 1] - bounds[text]; }
};

struct Row {
  size_t sample;
  const Layout* layout;
  Range tokens[2];
  size_t size;  // without padding
};

struct Workspace {
  Work work;
  Memories memories;
  Encoded encoded;
  Buffer<Row> rows;
  Buffer<size_t> truncated;

  void tidy() {
    if (!work.answers.empty() || !work.queue.miss_ends.empty()) [[unlikely]]
      work.recover();
    // One large call must not cost its memory for ever.
    if (work.input.bytes.capacity() > kLarge) [[unlikely]] {
      if (work.memory && work.memory->details.is_full()) work.memory->details.forget();
      work = {};
    }
    if (encoded.ids.capacity() + encoded.bounds.capacity() > kLarge / 4) [[unlikely]] {
      encoded = {};
      rows = {};
      truncated = {};
    }
  }

 private:
  static constexpr size_t kLarge = 1 << 20;
};

using Workspaces = Pool<Workspace>;

}  // namespace isotok
