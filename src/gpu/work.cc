#include "gpu/work.h"

#include "core/buffer_pool.h"
#include "core/table.h"
#include "gpu/arithmetic.h"

namespace feedline::gpu {
namespace {

using Use = Gpu::Use;

constexpr std::size_t kAlignment = 256;
constexpr std::size_t kFirstChunk = std::size_t{256} << 10;
constexpr std::size_t kLargestChunk = std::size_t{16} << 20;

template <class Task>
Launch<Task> send_tasks(Work& work, const std::vector<Task>& tasks) {
  std::int64_t most_steps = 0;
  for (const Task& task : tasks) most_steps = std::max(most_steps, steps(task));
  return {most_steps > 0 ? work.send(tasks) : nullptr, std::ssize(tasks), most_steps};
}

template <class Task>
void launch_any(Stream& stream, Launch<Task> launch) {
  if (launch.most_steps > 0) stream.launch(launch);
}

}  // namespace

Tensor Work::Arena::take(Gpu& gpu, Use use, std::size_t bytes, std::size_t first_chunk) {
  const std::size_t padded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  if (!gpu.pools_memory()) {
    chunks.push_back({gpu.allocate(use, DType::uint8, {static_cast<std::int64_t>(bytes)}), bytes});
    return chunks.back().block;
  }
  if (chunks.empty() || chunks.back().used + padded > chunks.back().block.bytes().size()) {
    const std::size_t usual = chunks.empty() ? first_chunk : 2 * chunks.back().block.bytes().size();
    const std::size_t size = std::max(padded, std::min(usual, kLargestChunk));
    chunks.push_back({gpu.allocate(use, DType::uint8, {static_cast<std::int64_t>(size)})});
  }
  auto& [block, used] = chunks.back();
  return {DType::uint8,
          {static_cast<std::int64_t>(bytes)},
          block.bytes().subspan(std::exchange(used, used + padded), bytes),
          block.owner(),
          block.device()};
}

Work::Staged Work::stage(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::byte* device = received_.take(*gpu_, Use::scratch, bytes, kFirstChunk).data();
  return {pinned_.take(*gpu_, Use::pinned, bytes, kFirstChunk).bytes(), device};
}

std::byte* Work::scratch(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  return scratch_.take(*gpu_, Use::scratch, bytes, kLargestChunk).data();
}

void Work::keep(Tensor source) {
  const std::scoped_lock lock(mutex_);
  if (kept_.empty() || kept_.back().owner() != source.owner()) kept_.push_back(std::move(source));
}

Tensor Work::output(DType dtype, const Shape& shape) {
  const std::size_t bytes = shape.elements() * item_size(dtype);
  if (bytes >= kFirstChunk) return gpu_->allocate(Use::output, dtype, shape);
  const std::scoped_lock lock(mutex_);
  const Tensor piece = outputs_.take(*gpu_, Use::output, bytes, kAlignment);
  return {dtype, shape, piece.bytes(), piece.owner(), piece.device()};
}

void Work::write(const Tensor& value, std::byte* out) {
  const std::int64_t bytes = std::ssize(value.bytes());
  if (bytes == 0) return;
  if (Gpu::is_pinned(value)) return transfer(value, out);
  add(CopyTask{on_gpu(value), out, bytes});
}

void Work::transfer(const Tensor& pinned, std::byte* out) {
  keep(pinned);
  const std::scoped_lock lock(mutex_);
  transfers_.push_back({pinned.data(), out, std::ssize(pinned.bytes())});
}

const std::byte* Work::on_gpu(const Tensor& source) {
  if (is_gpu(source.device())) {
    keep(source);
    return source.data();
  }
  if (Gpu::is_pinned(source)) {
    std::byte* copy = scratch(source.bytes().size());
    transfer(source, copy);
    return copy;
  }
  const Staged staged = stage(source.bytes().size());
  std::ranges::copy(source.bytes(), staged.host.begin());
  return staged.device;
}

Tensor Work::upload(const Tensor& value) {
  Tensor result = output(value.dtype(), value.shape());
  write(value, result.data());
  return result;
}

void Work::decode(Jpeg jpeg) {
  if (!gpu_->backend().can_decode(jpeg.task.encoded, jpeg.height, jpeg.width))
    return leave_to_host(jpeg);
  const std::scoped_lock lock(mutex_);
  jpegs_.push_back(std::move(jpeg));
}

void Work::leave_to_host(const Jpeg& refused) {
  const Tensor pixels = refused.decode_on_host();
  const Tensor pinned = gpu_->allocate(Use::pinned, pixels.dtype(), pixels.shape());
  std::ranges::copy(pixels.bytes(), pinned.data());
  transfer(pinned, refused.task.out);
  const std::scoped_lock lock(mutex_);
  ++stats_.nvjpeg_refusals;
}

/// nvJPEG does not say which image it refused, so a batch that fails is halved.
void Work::enqueue_jpegs(Stream& stream, std::span<const Jpeg> jpegs) {
  std::vector<JpegTask> tasks(jpegs.size());
  std::ranges::transform(jpegs, tasks.begin(), &Jpeg::task);
  if (stream.decode(tasks)) {
    (jpegs[0].backend == JpegBackend::hardware ? stats_.nvjpeg_hardware_images
                                               : stats_.nvjpeg_hybrid_images) += std::ssize(jpegs);
    return;
  }
  stream.wait();
  if (jpegs.size() == 1) return leave_to_host(jpegs[0]);
  enqueue_jpegs(stream, jpegs.first(jpegs.size() / 2));
  stream.wait();
  enqueue_jpegs(stream, jpegs.subspan(jpegs.size() / 2));
}

void Work::enqueue(Stream& stream) {
  if (!jpegs_.empty()) enqueue_jpegs(stream, jpegs_);
  const auto& [renders, copies, arrangements] = tasks_;
  const auto launches = std::tuple(send_tasks(*this, renders), send_tasks(*this, copies),
                                   send_tasks(*this, arrangements));
  for (std::size_t i = 0; i < pinned_.chunks.size(); ++i)
    stream.copy(pinned_.chunks[i].block.data(), received_.chunks[i].block.data(),
                pinned_.chunks[i].used);
  for (const CopyTask& transfer : transfers_)
    stream.copy(transfer.from, transfer.to, transfer.bytes);
  std::apply([&](auto... launch) { (launch_any(stream, launch), ...); }, launches);
}

void Work::run() {
  const bool has_tasks =
      std::apply([](const auto&... tasks) { return (!tasks.empty() || ...); }, tasks_);
  if (has_tasks || !transfers_.empty() || !jpegs_.empty()) run_on(*gpu_->borrow_stream());
}

void Work::run_on(Stream& stream) {
  try {
    enqueue(stream);
  } catch (...) {
    stream.wait();  // What did start still uses this work's memory.
    throw;
  }
  stream.wait();
  pinned_ = received_ = scratch_ = {};
  kept_.clear();
  transfers_.clear();
  jpegs_.clear();
  tasks_ = {};
}

Tensor Work::download(const Tensor& value) {
  Tensor result = allocate_stacked(value.dtype(), value.shape(), BufferPool::shared());
  const std::shared_ptr<Stream> stream = gpu_->borrow_stream();
  stream->copy(value.data(), result.data(), value.bytes().size());
  stream->wait();
  return result;
}

Tensor copy_to(Device device, const Tensor& value) {
  if (!is_gpu(device) || item_size(value.dtype()) == 0) return value;
  Work work(Gpu::of(device));
  Tensor result = work.upload(value);
  work.run();
  return result;
}

}  // namespace feedline::gpu
