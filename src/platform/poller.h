#pragma once

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <span>

#include "platform/descriptor.h"

// A header alone, so that a module can use it.

namespace feedline::platform {

/// Waits for any of many sockets. All but `wake` is for one thread.
class Poller {
 public:
  struct Events {
    bool read;
    bool write;
  };

  Poller() : epoll_(epoll_create1(EPOLL_CLOEXEC)), alarm_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    watch(alarm_.get(), {.read = true, .write = false});
  }

  /// False if the process had no descriptors left.
  explicit operator bool() const { return epoll_ && alarm_; }

  /// Replaces any earlier choice for that socket.
  void watch(int socket, Events wanted) const {
    epoll_event event{(wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U),
                      {.fd = socket}};
    if (epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket, &event) != 0)
      epoll_ctl(epoll_.get(), EPOLL_CTL_MOD, socket, &event);
  }

  void forget(int socket) const { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, socket, nullptr); }

  /// Calls `on_ready(socket, events)` for each socket that is ready. Errors and hang-ups count as
  /// `read`, since a read finds out about them after the bytes that came before.
  template <class OnReady>
  void wait(std::chrono::milliseconds longest, const OnReady& on_ready) const {
    std::array<epoll_event, 256> ready{};
    const int count = epoll_wait(epoll_.get(), ready.data(), ready.size(),
                                 static_cast<int>(std::max<std::int64_t>(longest.count(), 0)));
    for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
      if (const int socket = event.data.fd; socket != alarm_.get()) {
        on_ready(socket, Events{(event.events & ~EPOLLOUT) != 0, (event.events & EPOLLOUT) != 0});
      } else {
        eventfd_t ignored = 0;
        eventfd_read(socket, &ignored);
      }
    }
  }

  /// Ends the present or the next wait. Any thread may call it.
  void wake() const { eventfd_write(alarm_.get(), 1); }

 private:
  Descriptor epoll_;
  Descriptor alarm_;
};

}  // namespace feedline::platform
