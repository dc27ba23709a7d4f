// Giving up the GIL and taking it back.
//
// Once Python is exiting, it ends a thread that asks for the GIL. That would abort the process where
// the stack is unwound, and elsewhere take the stack from under the threads that help this one.
// Such a thread is left to sleep instead, as Python 3.14 does itself.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

#ifdef __GLIBC__
// Its pthread_cleanup_push is a destructor in C++. Like a `catch`, that would crash in a build by
// zig, whose unwinder is not the one that glibc has started. These run before either is needed.
extern "C" void _pthread_cleanup_push(_pthread_cleanup_buffer*, void (*)(void*), void*) noexcept;
extern "C" void _pthread_cleanup_pop(_pthread_cleanup_buffer*, int) noexcept;
#endif

namespace isotok {

namespace nb = nanobind;

inline void sleep_for_ever(void*) {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

// Its frame must have nothing to unwind.
[[gnu::noinline]] void or_sleep_for_ever(auto take_gil) {
#if defined(__GLIBC__)
  _pthread_cleanup_buffer handler;
  _pthread_cleanup_push(&handler, sleep_for_ever, nullptr);
  take_gil();
  _pthread_cleanup_pop(&handler, false);
#elif defined(_WIN32)
  take_gil();  // it has no such handlers; see check_signals
#else
  pthread_cleanup_push(sleep_for_ever, nullptr);
  take_gil();
  pthread_cleanup_pop(false);
#endif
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
  WithGil() {
    or_sleep_for_ever([&] { state_ = PyGILState_Ensure(); });
  }
  WithGil(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

// Lets Ctrl-C through. Taking the GIL can mean a wait, so it is done only every so often.
inline void check_signals() {
  using Clock = std::chrono::steady_clock;
  static thread_local Clock::time_point last;
  if (Clock::now() - last < std::chrono::milliseconds(100)) return;
  last = Clock::now();
  if (!Py_IsInitialized()) return;  // it is exiting: the helpers finish before this thread is ended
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
