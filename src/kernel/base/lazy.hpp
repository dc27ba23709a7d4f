// A value that is made when it is first needed.
//
// There is no lock, so a fork at any moment is safe. Two threads may both make one; all keep the
// first.
#pragma once

#include <atomic>
#include <memory>

namespace isotok {

template <class T>
class Lazy {
 public:
  ~Lazy() { delete value_.load(); }

  // `make` returns a T.
  const T& get(auto make) const {
    T* known = value_.load(std::memory_order_acquire);
    if (known) [[likely]]
      return *known;
    std::unique_ptr<T> made(new T(make()));
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<T*> value_ = nullptr;
};

}  // namespace isotok
