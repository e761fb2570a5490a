#include "channel.h"

#include <feedline/error.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <string>

#include "platform/shared_memory.h"

namespace feedline::python {
namespace {

constexpr std::size_t kAlignment = 64;

/// What goes through the socket.
struct Notice {
  std::int64_t number;
  std::uint64_t key;
  std::size_t fields;
  std::size_t bytes;
};

/// In the shared memory each field is this, its name and its data, each aligned.
struct FieldHeader {
  Shape shape;
  DType dtype;
  std::size_t name_bytes;
  std::size_t data_bytes;
};

constexpr std::size_t aligned(std::size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment;
}

[[noreturn]] void fail_to(const std::string& action) {
  throw Error("cannot " + action + " a worker process: " + std::strerror(errno));
}

platform::Descriptor duplicate(int descriptor) {
  platform::Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) fail_to("connect to");
  return copy;
}

template <class Call>
ssize_t uninterrupted(const Call& system_call) {
  ssize_t result = system_call();
  while (result < 0 && errno == EINTR) result = system_call();
  return result;
}

}  // namespace

Channel::Channel(int socket, int memory) : socket_(duplicate(socket)), file_(duplicate(memory)) {}

Channel::~Channel() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

void Channel::map_at_least(std::size_t bytes) {
  if (bytes <= memory_.size()) return;
  // Both ends see every message, so they grow alike. Pages that are never written cost nothing.
  const std::size_t size = std::bit_ceil(bytes);
  void* mapped = ftruncate(file_.get(), static_cast<off_t>(size)) == 0
                     ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                     : MAP_FAILED;
  if (mapped == MAP_FAILED) fail_to("share " + std::to_string(bytes) + " bytes with");
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
  memory_ = {static_cast<std::byte*>(mapped), size};
}

bool Channel::send(const Message& message) {
  Notice notice{message.number, message.key, message.sample.size(), 0};
  for (const auto& [name, value] : message.sample)
    notice.bytes += aligned(sizeof(FieldHeader) + name.size()) + aligned(value.bytes().size());
  map_at_least(notice.bytes);

  std::byte* at = memory_.data();
  for (const auto& [name, value] : message.sample) {
    const FieldHeader header{value.shape(), value.dtype(), name.size(), value.bytes().size()};
    std::memcpy(at, &header, sizeof header);
    std::ranges::copy(std::as_bytes(std::span(name)), at + sizeof header);
    at += aligned(sizeof header + name.size());
    std::ranges::copy(value.bytes(), at);
    at += aligned(header.data_bytes);
  }
  return uninterrupted([&] {
           return ::send(socket_.get(), &notice, sizeof notice, MSG_NOSIGNAL);
         }) == sizeof notice;
}

bool Channel::wait(std::chrono::milliseconds timeout) const {
  pollfd readable{socket_.get(), POLLIN, 0};
  return poll(&readable, 1, static_cast<int>(timeout.count())) > 0;
}

std::optional<Message> Channel::receive() {
  Notice notice{};
  if (uninterrupted([&] { return recv(socket_.get(), &notice, sizeof notice, MSG_WAITALL); }) !=
      sizeof notice) {
    return std::nullopt;
  }
  map_at_least(notice.bytes);

  Message message{{}, notice.number, notice.key};
  std::byte* at = memory_.data();
  for (std::size_t field = 0; field < notice.fields; ++field) {
    FieldHeader header{};
    std::memcpy(&header, at, sizeof header);
    std::string name(reinterpret_cast<const char*>(at + sizeof header), header.name_bytes);
    at += aligned(sizeof header + header.name_bytes);
    message.sample.append(std::move(name), {header.dtype, header.shape, {at, header.data_bytes}});
    at += aligned(header.data_bytes);
  }
  return message;
}

void Channel::shut_down() const { shutdown(socket_.get(), SHUT_RDWR); }

void Channel::discard() const { platform::discard_shared_memory(file_.get(), memory_.size()); }

Sample cloned(const Sample& sample) {
  Sample copy;
  for (const auto& [name, value] : sample) copy.append(name, value.clone());
  return copy;
}

}  // namespace feedline::python
