#pragma once

#include <feedline/schema.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/descriptor.h"

namespace feedline::python {

struct Message {
  Sample sample;
  /// In a request, the sample's index. In a reply, `kFailed` or whatever the worker wants to add.
  std::int64_t number = 0;
  std::uint64_t key = 0;

  /// The reply's only field then holds the pickled exception.
  static constexpr std::int64_t kFailed = -1;
};

/// One end of the connection between a process and its worker, which take turns to send. Samples
/// lie in memory that both share, and a socket says whose turn it is. It needs no GIL, and is for
/// one thread at a time, except for `shut_down`.
class Channel {
 public:
  /// Duplicates both descriptors.
  Channel(int socket, int memory);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  /// False if the other end is gone.
  bool send(const Message& message);
  /// Whether `receive` would return at once.
  bool wait(std::chrono::milliseconds timeout) const;
  /// None if the other end is gone. The values view the shared memory until the next `send`.
  std::optional<Message> receive();

  /// Ends all waiting, at both ends.
  void shut_down() const;
  /// Frees the shared memory, for both ends.
  void discard() const;

 private:
  void map_at_least(std::size_t bytes);

  platform::Descriptor socket_;
  platform::Descriptor file_;
  std::span<std::byte> memory_;
};

Sample cloned(const Sample& sample);

}  // namespace feedline::python
