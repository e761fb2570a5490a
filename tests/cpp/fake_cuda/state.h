#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

// What the fakes share. One lock guards it all.

namespace feedline::fake_cuda {

inline constexpr int kGpus = 2;

/// Ends the process with the rule that was broken, unless the condition holds.
void rule(bool holds, const std::string& broken);

/// Holds the lock.
class Lock : public std::unique_lock<std::mutex> {
 public:
  Lock();
};

/// Begins each call of a library.
class Call : public Lock {
 public:
  explicit Call(std::string name);

  /// Whether it is the one that a test wants to fail.
  bool fails() const { return fails_; }
  /// Of this thread's context, which it must have.
  int gpu() const;
  /// For a call that frees. After a failure, it need not have had its context.
  void require_gpu(int wanted) const;
  /// For a call that breaks another thread's capture, unless this thread's mode is relaxed.
  void is_unsafe_in_capture() const;

 private:
  std::string name_;
  bool fails_ = false;
};

bool has_failed();
std::map<std::string, int>& object_counts();

/// Objects behind handles. A handle is never used twice, so that a dead one is noticed.
template <class T>
class Handles {
 public:
  explicit Handles(std::string kind) : kind_(std::move(kind)) {}

  template <class Handle>
  void add(Handle* handle, T object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    *handle = reinterpret_cast<Handle>(next_ += 16);
    objects_.emplace(*handle, std::make_shared<T>(std::move(object)));
    ++object_counts()[kind_];
  }

  const std::shared_ptr<T>& at(const void* handle) const {
    const auto found = objects_.find(handle);
    rule(found != objects_.end(), "a dead or unknown " + kind_ + " is used");
    return found->second;
  }

  std::shared_ptr<T> remove(const void* handle) {
    std::shared_ptr<T> object = at(handle);
    objects_.erase(handle);
    --object_counts()[kind_];
    return object;
  }

 private:
  std::string kind_;
  std::uintptr_t next_ = 0x1000;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

// Memory.

std::byte* allocate_on(int gpu, std::size_t bytes);
void free_on_gpu(const void* memory);

/// The host cannot touch a GPU's memory. While this lives, it can touch the blocks that it opened.
class Access {
 public:
  explicit Access(int gpu) : gpu_(gpu) {}
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();

  /// The bytes must lie within one live block of the GPU.
  void open(const void* memory, std::size_t bytes = 0);

 private:
  int gpu_;
  std::map<std::byte*, std::size_t> opened_;
};

// Streams.

using Operation = std::function<void()>;

/// The stream must be the GPU's. It runs the operation only when something waits for it.
void enqueue(cudaStream_t handle, int gpu, Operation operation);
/// Runs all that the stream has been given.
void synchronize(cudaStream_t handle, int gpu, Lock& lock);
/// A GPU that has failed runs nothing more of what this thread gave it.
void abandon_work();
void break_capture();

/// `run` is called once the stream reaches the launch.
cudaError_t launch(const std::string& name, dim3 grid, dim3 block, cudaStream_t stream,
                   std::function<void(Access&)> run);

}  // namespace feedline::fake_cuda
