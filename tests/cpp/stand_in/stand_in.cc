#include "stand_in.h"

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <utility>

// After <cstdio>, which it needs.
#include <jpeglib.h>

#include "gpu/arithmetic.h"
#include "gpu/driver.h"

namespace feedline::testing::stand_in {
namespace {

using namespace gpu;

// An address with this bit faults.
constexpr std::uintptr_t kOnGpu = std::uintptr_t{1} << 54;

struct State {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::string> calls;
  std::set<std::uintptr_t> busy;
  std::map<std::byte*, std::size_t> sizes;
  std::size_t allocated = 0;
  std::size_t limit = std::size_t{8} << 30;
};

State& state() {
  static auto* const only = new State;
  return *only;
}

void record(const std::string& call) {
  const std::scoped_lock lock(state().mutex);
  state().calls.push_back(call);
}

// NOLINTBEGIN(performance-no-int-to-ptr)
template <class T>
T* either(T* pointer) {
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(pointer) & ~kOnGpu);
}

/// Turns the GPU's address into the host's, and the host's into one that faults.
template <class T>
T* flipped(T* pointer) {
  if (pointer == nullptr) return nullptr;
  return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(pointer) ^ kOnGpu);
}
// NOLINTEND(performance-no-int-to-ptr)

template <class Task>
void flip_all(Task& task) {
  task.from = flipped(task.from);
  task.to = flipped(task.to);
}

void flip_all(RenderTask& task) {
  task.out = flipped(task.out);
  for (RenderTask::Channel& source : task.sources) {
    source.levels = flipped(source.levels);
    for (RenderTask::Taps* taps : {&source.rows, &source.columns})
      *taps = {flipped(taps->first), flipped(taps->weights), taps->count,
               flipped(taps->fine_weights)};
  }
}

/// False on any irregularity. Without `out` it only reads.
bool decode_jpeg(const JpegTask& image, std::byte* out) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr /*jpeg*/) {};
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(image.encoded.data()),
               image.encoded.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_RGB;
  jpeg_start_decompress(&jpeg);
  std::vector<std::byte> unused(image.row_stride);
  while (jpeg.output_scanline < jpeg.output_height) {
    auto* row = reinterpret_cast<JSAMPROW>(
        out != nullptr ? out + (jpeg.output_scanline * image.row_stride) : unused.data());
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);
  return errors.num_warnings == 0;
}

class LazyStream final : public Stream {
 public:
  std::uintptr_t handle() const override { return reinterpret_cast<std::uintptr_t>(this); }

  void copy(const std::byte* from, std::byte* to, std::size_t bytes) override {
    record("copy");
    queue_.emplace_back([=] { std::copy_n(either(from), bytes, either(to)); });
  }

  void launch(Launch<CopyTask> launch) override { start("gather", launch); }
  void launch(Launch<ArrangeTask> launch) override { start("arrange", launch); }
  void launch(Launch<RenderTask> launch) override { start("render", launch); }

  bool decode(std::span<const JpegTask> images) override {
    record("decode " + std::to_string(images.size()));
    return std::ranges::all_of(images, [&](const JpegTask& image) {
      if (!decode_jpeg(image, nullptr)) return false;
      queue_.emplace_back([=] { decode_jpeg(image, flipped(image.out)); });
      return true;
    });
  }

  void wait() override {
    record("wait");
    for (const auto& work : std::exchange(queue_, {})) work();
  }

 private:
  template <class Task>
  void start(const std::string& name, Launch<Task> launch) {
    record(name + " " + std::to_string(launch.count));
    queue_.emplace_back([launch] {
      for (Task task : std::span(flipped(launch.tasks), launch.count)) {
        flip_all(task);
        for (auto step = std::min(steps(task), launch.most_steps); step-- > 0;) run(task, step);
      }
    });
  }

  std::vector<std::function<void()>> queue_;
};

class ConsumerFence final : public Fence {
 public:
  explicit ConsumerFence(std::uintptr_t stream) : stream_(stream) {}

  bool is_passed() const override {
    const std::scoped_lock lock(state().mutex);
    return !state().busy.contains(stream_);
  }

  void wait() const override {
    std::unique_lock lock(state().mutex);
    state().changed.wait(lock, [&] { return !state().busy.contains(stream_); });
  }

 private:
  std::uintptr_t stream_;
};

class HostDevice final : public Backend {
 public:
  std::byte* allocate(Place place, std::size_t bytes) override {
    record(place == Place::device ? "allocate device" : "allocate pinned");
    const std::scoped_lock lock(state().mutex);
    if (state().allocated + bytes > state().limit) return nullptr;
    auto* memory = static_cast<std::byte*>(std::aligned_alloc(256, bytes));
    std::memset(memory, 0xCD, bytes);
    state().allocated += state().sizes[memory] = bytes;
    return place == Place::device ? flipped(memory) : memory;
  }

  void free(Place /*place*/, std::byte* memory) noexcept override {
    const std::scoped_lock lock(state().mutex);
    state().allocated -= state().sizes.extract(either(memory)).mapped();
    std::free(either(memory));
  }

  std::array<std::size_t, 2> memory() override {
    const std::scoped_lock lock(state().mutex);
    return {state().limit - state().allocated, state().limit};
  }

  std::uintptr_t context() override { return 0; }
  std::unique_ptr<Stream> new_stream() override { return std::make_unique<LazyStream>(); }
  std::unique_ptr<Fence> fence(std::uintptr_t stream) override {
    return std::make_unique<ConsumerFence>(stream);
  }

  bool can_decode(std::span<const std::byte> jpeg) override {
    // The header of a baseline image with three components.
    return memmem(jpeg.data(), jpeg.size(), "\xFF\xC0\0\x11", 4) != nullptr;
  }

  bool has_direct_storage() override { return true; }
  bool read_directly(const std::string& path, std::int64_t offset,
                     std::span<std::byte> out) override {
    if (!path.ends_with("direct.npy")) return false;
    std::ifstream file(path);
    return !file.seekg(offset)
                .read(reinterpret_cast<char*>(flipped(out.data())), std::ssize(out))
                .fail();
  }
};

class HostDriver final : public Driver {
 public:
  int device_count() override { return 2; }
  int current_device() override { return 0; }
  Backend& backend(int /*number*/) override { return backend_; }

 private:
  HostDevice backend_;
};

}  // namespace

std::vector<std::string> take_calls() {
  const std::scoped_lock lock(state().mutex);
  return std::exchange(state().calls, {});
}

void set_busy(std::uintptr_t stream, bool is_busy) {
  const std::scoped_lock lock(state().mutex);
  state().busy.erase(stream);
  if (is_busy) state().busy.insert(stream);
  state().changed.notify_all();
}

void set_memory_limit(std::size_t bytes) {
  const std::scoped_lock lock(state().mutex);
  state().limit = bytes;
}

std::size_t allocated_bytes() {
  const std::scoped_lock lock(state().mutex);
  return state().allocated;
}

}  // namespace feedline::testing::stand_in

extern "C" [[gnu::visibility("default")]] feedline::gpu::Driver* feedline_cuda_2(
    feedline::gpu::Fail /*fail*/) {
  return new feedline::testing::stand_in::HostDriver;
}
