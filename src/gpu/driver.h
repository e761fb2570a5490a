#pragma once

#include <memory>
#include <span>
#include <string>

#include "gpu/tasks.h"

// The private interface of the module in modules/cuda, which alone links CUDA. Its failures are
// Errors. Nothing here changes the calling thread's current GPU.

namespace feedline::gpu {

/// Raise it, and rename the module's entry, with every change to this file or to the tasks.
inline constexpr int kInterfaceVersion = 2;

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// A point in a stream's work.
class Fence : public Object {
 public:
  virtual bool is_passed() const = 0;
  virtual void wait() const = 0;
};

/// A table of tasks in the GPU's memory.
template <class Task>
struct Launch {
  const Task* tasks;
  std::int64_t count;
  std::int64_t most_steps;
};

struct JpegTask {
  /// On the host.
  std::span<const std::byte> encoded;
  /// Interleaved RGB.
  std::byte* out;
  std::int64_t row_stride;
};

/// Runs what it is given in order, some time later. For one thread at a time.
class Stream : public Object {
 public:
  /// The cudaStream_t.
  virtual std::uintptr_t handle() const = 0;
  /// Either side may be on the host or on the GPU.
  virtual void copy(const std::byte* from, std::byte* to, std::size_t bytes) = 0;
  virtual void launch(Launch<CopyTask> launch) = 0;
  virtual void launch(Launch<ArrangeTask> launch) = 0;
  virtual void launch(Launch<RenderTask> launch) = 0;
  /// False if it turns any of them down. Call `wait` before the next.
  virtual bool decode(std::span<const JpegTask> images) = 0;
  virtual void wait() = 0;
};

enum class Place : std::uint8_t { device, pinned };

/// Thread-safe.
class Backend : public Object {
 public:
  /// Null if there is not enough.
  virtual std::byte* allocate(Place place, std::size_t bytes) = 0;
  /// Waits for all work on the GPU.
  virtual void free(Place place, std::byte* memory) noexcept = 0;
  /// The GPU's free and total bytes.
  virtual std::array<std::size_t, 2> memory() = 0;

  /// Its primary CUcontext.
  virtual std::uintptr_t context() = 0;
  /// It never waits for the default stream.
  virtual std::unique_ptr<Stream> new_stream() = 0;
  /// After all that a stream has been given. 0 is the default stream.
  virtual std::unique_ptr<Fence> fence(std::uintptr_t stream) = 0;

  /// Whether a stream can decode this JPEG.
  virtual bool can_decode(std::span<const std::byte> jpeg) = 0;
  /// Whether storage can write straight into the GPU.
  virtual bool has_direct_storage() = 0;
  /// False if it cannot for this file.
  virtual bool read_directly(const std::string& path, std::int64_t offset,
                             std::span<std::byte> out) = 0;
};

/// Thread-safe.
class Driver : public Object {
 public:
  /// At least one, or an Error that says what to do.
  virtual int device_count() = 0;
  virtual int current_device() = 0;
  /// It lives as long as the process.
  virtual Backend& backend(int number) = 0;
};

/// Throws an Error, for the module, which does not link the library.
using Fail = void (*)(const std::string& message);

/// Loads the module on first use.
Driver& driver();

}  // namespace feedline::gpu
