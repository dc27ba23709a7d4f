// A set of ids, as one bit for each up to the largest.
#pragma once

#include <vector>

#include "base/buffer.hpp"

namespace isotok {

class IdSet {
 public:
  bool empty() const { return words_.empty(); }
  bool contains(Id id) const { return id / 32 < words_.size() && words_[id / 32] >> id % 32 & 1; }

  void add(Id id) {
    if (id / 32 >= words_.size()) words_.resize(id / 32 + 1);
    words_[id / 32] |= 1u << id % 32;
  }

 private:
  std::vector<uint32_t> words_;
};

}  // namespace isotok
