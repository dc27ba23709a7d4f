// Giving up the GIL and taking it back.
//
// Once Python is exiting, it ends a thread that asks for the GIL by unwinding its stack, which
// would abort the process here. Such a thread is left to sleep instead, as Python 3.14 does itself.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <thread>

namespace isotok {

namespace nb = nanobind;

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

// Lets Ctrl-C through. Taking the GIL can mean a wait, so it is done only every so often.
inline void check_signals() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(100)) return;
  last = Clock::now();
  WithGil with_gil;
  if (PyErr_CheckSignals()) throw nb::python_error();
}

// Releases the GIL, unless the work is too small to be worth handing it over.
inline auto without_gil(size_t units, auto action) {
  std::optional<WithoutGil> released;
  if (units > 1024) released.emplace();
  return action();
}

}  // namespace isotok
