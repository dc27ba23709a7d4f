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
    if (!work.answers.empty() || !work.queue.miss_ends.empty() || !work.heads.empty() ||
        !work.put_off.empty()) [[unlikely]]
      work.recover();
    for (auto& memory : memories)
      if (memory) memory->ids.leave(), memory->details.leave();
    // One large call must not cost its memory for ever.
    if (work.input.bytes.capacity() > kLarge) [[unlikely]]
      work = {};
    if (encoded.ids.capacity() + encoded.bounds.capacity() > kLarge / 4) [[unlikely]] {
      encoded = {};
      rows = {};
      truncated = {};
    }
  }

 private:
  static constexpr size_t kLarge = 1 << 20;
};

// What a thread makes of one task, until that is next in line.
struct TaskOutput : Output {
  void tidy() {
    clear();
    if (ids.capacity() + 4 * tokens.capacity() > kLarge) *this = {};
  }

 private:
  static constexpr size_t kLarge = 1 << 18;
};

using TaskOutputs = Pool<TaskOutput>;

struct Workspaces : Pool<Workspace> {
  TaskOutputs outputs;
};

}  // namespace isotok
