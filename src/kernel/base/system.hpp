// What the kernel asks of the operating system, besides threads and files.
#pragma once

#include <memory>
#include <random>

#include "base/buffer.hpp"

namespace isotok {

#ifdef __wasm__
uint64_t random_number();  // the binding asks its host
#else
inline uint64_t random_number() {
  std::random_device random;
  return uint64_t{random()} << 32 | random();
}
#endif

// Zeroed memory that starts on a cache line, or on a huge page if it fills one.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes) {
    size_t alignment = bytes < kHugePage ? 64 : kHugePage, space = bytes + alignment;
    memory_.reset(data_ = std::calloc(space, 1));
    if (!data_) out_of_memory();
    prefer_huge_pages(std::align(alignment, bytes, data_, space), bytes);
  }

  void* data() const { return data_; }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::unique_ptr<void, Free> memory_;
  void* data_ = nullptr;
};

}  // namespace isotok
