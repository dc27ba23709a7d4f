// Runs numbered tasks on several threads.
//
// Threads are started for each call, and only for calls that are large enough to hide the cost.
// So there is no pool to keep alive, to share between callers or to mend after a fork.
#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "steps/work.hpp"

namespace isotok {

#ifdef ISOTOK_NO_THREADS  // an export starts none, and WebAssembly has none

constexpr bool kHasThreads = false;

struct Mutex {
  void lock() {}
  void unlock() {}
};

struct Parallel {
  size_t tasks;
  const Poll& poll;

  void run(size_t, auto worker) { worker(poll, true); }
  void take_tasks(auto do_task) {
    for (size_t task = 0; task < tasks; ++task) do_task(task);
  }
};

#else

constexpr bool kHasThreads = true;

using Mutex = std::mutex;

class Parallel {
 public:
  // `poll` is called now and then on the caller's thread. It throws to stop all threads.
  Parallel(size_t tasks, const Poll& poll) : first_failed_(tasks), poll_(poll) {}

  // Runs `worker(poll, is_caller)` on each thread. The error of the first task that fails is
  // thrown.
  void run(size_t threads, const std::function<void(const Poll&, bool)>& worker) {
    Poll helpers_poll = [&] {
      if (interrupted_) throw Interrupted();
    };
    Poll callers_poll = [&] {
      check_interrupt();
      helpers_poll();
    };
    std::vector<std::future<void> > helpers;
    try {
      while (helpers.size() + 1 < threads)
        helpers.push_back(std::async(std::launch::async, worker, std::cref(helpers_poll), false));
    } catch (const std::system_error&) {
      // The system grants no more threads; those that run will do all the tasks.
    }
    worker(callers_poll, true);
    for (auto& helper : helpers) {
      while (helper.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout)
        check_interrupt();
      helper.get();
    }
    if (interruption_ || error_) std::rethrow_exception(interruption_ ? interruption_ : error_);
  }

  // For a worker: does tasks, in ascending order, until none is left.
  void take_tasks(auto do_task) {
    for (size_t task; !interrupted_ && (task = next_++) < first_failed_;) {
      try {
        do_task(task);
      } catch (...) {
        std::lock_guard lock(mutex_);
        if (task >= first_failed_) return;
        first_failed_ = task;
        error_ = std::current_exception();
      }
    }
  }

 private:
  struct Interrupted {};

  void check_interrupt() {
    try {
      if (!interrupted_) poll_();
    } catch (...) {
      interruption_ = std::current_exception();
      interrupted_ = true;
    }
  }

  std::atomic<size_t> next_ = 0, first_failed_;
  std::atomic<bool> interrupted_ = false;
  std::exception_ptr error_, interruption_;
  Mutex mutex_;
  const Poll& poll_;
};

#endif

}  // namespace isotok
