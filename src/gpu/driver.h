#pragma once

#include <memory>
#include <span>
#include <string>

#include "gpu/tasks.h"

// The private interface of the module in modules/cuda, which alone links CUDA. Its failures are
// Errors. Nothing here changes the calling thread's current GPU.

namespace feedline::gpu {

/// Raise it, and rename the module's entry, with every change to this file or to the tasks.
inline constexpr int kInterfaceVersion = 3;

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// A point in a stream's work. For one thread at a time.
class Fence : public Object {
 public:
  /// No point can be recorded while the stream captures a graph. `poll` then tries again.
  enum class State : std::uint8_t { unrecorded, pending, passed };

  virtual State poll() noexcept = 0;
  /// Throws if it still cannot be recorded.
  virtual void wait() = 0;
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
  /// False if it refuses any of them. Call `wait` before the next. It may write at once, ahead of
  /// earlier work, and it does not notice damage in the compressed data.
  virtual bool decode(std::span<const JpegTask> images) = 0;
  virtual void wait() = 0;
};

enum class Place : std::uint8_t { device, pinned };

/// The hybrid one decodes on the calling thread and the GPU's cores, and is seldom worth it.
enum class JpegBackend : std::uint8_t { none, hardware, hybrid };

struct JpegSupport {
  JpegBackend backend = JpegBackend::none;
  /// Why it is not the hardware.
  std::string reason;
};

/// One GPU. It must outlive its streams, while its fences and memory may pass to another.
/// Thread-safe.
class Backend : public Object {
 public:
  /// Null if there is not enough.
  virtual std::byte* allocate(Place place, std::size_t bytes) = 0;
  /// Nothing may still use the memory.
  virtual void free(Place place, std::byte* memory) noexcept = 0;
  /// The GPU's free and total bytes.
  virtual std::array<std::size_t, 2> memory() = 0;

  /// Its primary CUcontext.
  virtual std::uintptr_t context() = 0;
  /// It never waits for the default stream.
  virtual std::unique_ptr<Stream> new_stream() = 0;
  /// After all that a stream has been given. 0 is the default stream.
  virtual std::unique_ptr<Fence> fence(std::uintptr_t stream) = 0;

  /// Starts nvJPEG, unless that has been done.
  virtual JpegSupport start_jpeg_decoder(bool accepts_hybrid) = 0;
  /// Once it has a backend: whether a stream takes this baseline YCbCr JPEG, at this size.
  virtual bool can_decode(std::span<const std::byte> jpeg, int height, int width) = 0;

  /// Empty if storage can write straight into the GPU.
  virtual std::string why_no_direct_storage() = 0;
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
  virtual std::unique_ptr<Backend> open(int number) = 0;
};

/// Throws an Error, for the module, which does not link the library.
using Fail = void (*)(const std::string& message);

}  // namespace feedline::gpu
