// A double-array trie over bytes.
//
// The child of a node by `byte` sits at `base ^ byte`. No two nodes with children share a base, so
// a node that carries the label `byte` there is the right one.
#pragma once

#include "base/table.hpp"

namespace isotok {

class Trie {
 public:
  struct Node {
    uint32_t base;  // 0 for a leaf
    uint32_t value : 24, label : 8;

    // Above `kNoId` if it has another label.
    uint32_t value_for(uint8_t byte) const { return load<uint32_t>(&base + 1) ^ byte << 24; }
  };

  Trie() = default;
  explicit Trie(std::span<const Node> built) : nodes_(built) {}
  explicit Trie(const Table& table, size_t values = kNoId) : nodes_(table.array<Node>("nodes")) {
    bool sound = !nodes_.empty() && nodes_.size() % 256 == 0;
    for (Node node : nodes_)
      sound &= (node.base < nodes_.size()) & ((node.value < values) | (node.value == kNoId));
    require(sound, "nodes");
  }

  // Calls `found(value, end)` for each key that starts at `at`, the shortest first.
  [[gnu::always_inline]] void each_prefix(const char* at, const char* end, auto found) const {
    for (uint32_t base = nodes_[0].base; base && at < end;) {
      uint8_t byte = *at++;
      Node node = nodes_[base ^ byte];
      if (node.label != byte) return;
      found(node.value, at);
      base = node.base;
    }
  }

  std::span<const Node> nodes() const { return nodes_; }

  struct Match {
    uint32_t value = kNoId;
    const char* end = nullptr;
  };

  Match longest(const char* at, const char* end, auto is_hidden) const {
    Match match;
    each_prefix(at, end, [&](uint32_t value, const char* stop) {
      if (value != kNoId && !is_hidden(value)) match = {value, stop};
    });
    return match;
  }
  Match longest(const char* at, const char* end) const {
    return longest(at, end, [](uint32_t) { return false; });
  }

 private:
  std::span<const Node> nodes_;
};

}  // namespace isotok
