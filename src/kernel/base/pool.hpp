// Memory that threads borrow for a call, so that a short call allocates nothing.
//
// There is no lock, so a fork at any moment leaves the child a usable pool.
#pragma once

#include <array>
#include <atomic>
#include <memory>

namespace isotok {

constexpr size_t kMostThreads = 256;

// `T::tidy()` makes it fit for the next borrower.
template <class T>
class Pool {
 public:
  struct GiveBack {
    const Pool* pool;

    void operator()(T* item) const {
      item->tidy();
      for (auto& idle : pool->idle_)
        if (T* vacant = nullptr; idle.compare_exchange_strong(vacant, item)) return;
      delete item;
    }
  };
  using Lease = std::unique_ptr<T, GiveBack>;

  ~Pool() {
    for (auto& idle : idle_) delete idle.load();
  }

  Lease borrow() const {
    for (auto& idle : idle_)
      if (T* item = idle.load() ? idle.exchange(nullptr) : nullptr) return {item, {this}};
    return {new T, {this}};
  }

 private:
  mutable std::array<std::atomic<T*>, kMostThreads> idle_{};
};

}  // namespace isotok
