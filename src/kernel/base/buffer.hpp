// A growable array for hot loops.
//
// Invariant: `kSlack` bytes past the capacity may be read and written. Vector loads and
// fixed-width stores rely on that, so all text in the kernel lives in a Buffer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "base/failure.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

#ifdef __wasm__
// It has no prefetch, but a load that nothing waits for does as well. So an address that is
// prefetched must be one that may be read.
#define __builtin_prefetch(address, ...) (void)*reinterpret_cast<const volatile char*>(address)
#endif

namespace isotok {

#ifdef __wasm__
constexpr bool kHasPrefetch = false;
#else
constexpr bool kHasPrefetch = true;
#endif

using Id = uint32_t;
constexpr Id kNoId = 0xFFFFFF;  // ids take 24 bits
constexpr size_t kSlack = 128;
constexpr size_t kHugePage = 2 << 20;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// All ones or all zeros, to choose without a branch where that would be a coin toss.
template <class T = uint32_t>
T mask_if(bool condition) {
  T mask = -T(condition);
#ifdef __clang__
  asm("" : "+r"(mask));  // or it makes a branch of this again
#endif
  return mask;
}

[[noreturn]] inline void out_of_memory() { fail(Fault::kNoMemory, "out of memory"); }

// Saves page faults and TLB misses. It must come before the memory is first touched.
inline void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
  if (bytes < kHugePage) return;
  size_t into_page = reinterpret_cast<uintptr_t>(memory) % 4096;
  madvise(static_cast<char*>(memory) - into_page, bytes + into_page, MADV_HUGEPAGE);
#endif
}

template <class T>
class Buffer {
 public:
  Buffer() { reallocate(0); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::free(data_); }

  T* data() const { return data_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const { return data_[index]; }
  T& back() const { return data_[size_ - 1]; }
  std::string_view view() const { return {data_, size_}; }

  // Write up to `count` items at the result, then say where they stop with `end_at`.
  T* room(size_t count) {
    if (count > capacity_ - size_) [[unlikely]]
      grow(count);
    return end();
  }
  void end_at(const T* end) { size_ = end - data_; }

  void clear() { size_ = 0; }
  void resize(size_t size) {
    clear();
    end_at(room(size) + size);
  }
  void push(T item) {
    *room(1) = item;
    ++size_;
  }
  void append(const T* items, size_t count) { end_at(std::copy_n(items, count, room(count))); }
  void append(std::string_view text) { append(text.data(), text.size()); }
  // For items that lie in a Buffer too. A few then cost no call and no coin toss.
  void append_padded(const void* items, size_t count) {
    constexpr size_t kFew = sizeof(T) == 1 ? 32 : 64;  // in bytes
    T* to = room(count);
    std::memcpy(to, items, kFew);
    if (count * sizeof(T) > kFew) [[unlikely]]
      std::memcpy(to, items, count * sizeof(T));
    size_ += count;
  }
  void append_padded(std::string_view text) { append_padded(text.data(), text.size()); }
  void repeat(T item, size_t count) { end_at(std::fill_n(room(count), count, item)); }

  // Hands the memory to the caller, who frees it.
  T* release() {
    reallocate(size_);
    size_ = capacity_ = 0;
    return std::exchange(data_, nullptr);
  }

 private:
  void swap(Buffer& other) {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void grow(size_t count) {
    if (count > SIZE_MAX / 2) out_of_memory();
    reallocate(std::max(size_ + count, capacity_ * 2));
  }

  [[gnu::noinline]] void reallocate(size_t capacity) {
    if (capacity > (SIZE_MAX - kSlack) / 2 / sizeof(T)) out_of_memory();
    size_t bytes = capacity * sizeof(T) + kSlack;
    void* memory = std::realloc(data_, bytes);
    if (!memory) out_of_memory();
    prefer_huge_pages(memory, bytes);
    data_ = static_cast<T*>(memory);
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace isotok
