// Giving up the GIL and taking it back.
//
// Once Python is exiting, it ends a thread that asks for the GIL by unwinding its stack, which
// would abort the process here. Such a thread is left to sleep instead, as Python 3.14 does itself.
#pragma once

#include <nanobind/nanobind.h>

#include <thread>

namespace isotok {

inline auto or_sleep_for_ever(auto take_gil) {
  try {
    return take_gil();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_sleep_for_ever([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = or_sleep_for_ever(PyGILState_Ensure);
};

}  // namespace isotok
