#pragma once

#include <pthread.h>

#include <mutex>

namespace feedline {

/// A process-wide mutex for `Owner`, held across fork() so that a child never inherits it locked by
/// a thread that it lacks. No two of these may be held at once.
template <class Owner>
std::mutex& fork_safe_mutex() {
  static std::mutex mutex;
  static const auto unlock = [] { mutex.unlock(); };
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, unlock, unlock);
  return mutex;
}

}  // namespace feedline
