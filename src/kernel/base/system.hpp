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
//
// The first touch of a page is slow, above all in a virtual machine. So large amounts are mapped
// where the system allows, and then grow without being copied.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes) { grow(bytes); }
  Pages(const Pages&) = delete;
  ~Pages() { release(); }

  void* data() const { return data_; }

  // What is there stays, but may move.
  void grow(size_t bytes) {
#ifdef __linux__
    if (bytes >= kHugePage) return map((bytes + kHugePage - 1) / kHugePage * kHugePage);
#endif
    size_t space = bytes + kLine;
    void *block = std::calloc(space, 1), *data = block;
    if (!block) out_of_memory();
    move_to(std::align(kLine, bytes, data, space), bytes);
    block_ = block;
  }

  // For memory that will all be used soon: one request costs less than a fault for each page.
  void populate() const {
#ifdef MADV_POPULATE_WRITE
    if (size_ < kWorthPopulating || size_ >= kHugePage) return;
    const size_t into_page = reinterpret_cast<uintptr_t>(data_) % 4096;
    madvise(static_cast<char*>(data_) - into_page, size_ + into_page, MADV_POPULATE_WRITE);
#endif
  }

 private:
  static constexpr size_t kWorthPopulating = 256 << 10;
  static constexpr size_t kLine = 64;

  void move_to(void* data, size_t bytes) {
    if (data_) std::memcpy(data, data_, size_);
    release();
    block_ = nullptr;
    data_ = data;
    size_ = bytes;
  }

#ifdef __linux__
  bool is_mapped() const { return data_ && !block_; }

  void map(size_t bytes) {
    size_t space = bytes + kHugePage;
    void* block = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) out_of_memory();
    size_t skipped = -reinterpret_cast<uintptr_t>(block) % kHugePage;
    char* data = static_cast<char*>(block) + skipped;
    if (skipped) munmap(block, skipped);
    munmap(data + bytes, kHugePage - skipped);
    prefer_huge_pages(data, bytes);
    if (!is_mapped()) return move_to(data, bytes);
    if (mremap(data_, size_, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, data) != data) out_of_memory();
    data_ = data;
    size_ = bytes;
  }

  void release() { is_mapped() ? void(munmap(data_, size_)) : std::free(block_); }
#else
  void release() { std::free(block_); }
#endif

  void *block_ = nullptr, *data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace isotok
