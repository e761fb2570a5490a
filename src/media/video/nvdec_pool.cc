#include "media/video/nvdec_pool.h"

#include <algorithm>
#include <map>

#include "core/fork.h"
#include "gpu/process.h"

namespace feedline::media {

std::shared_ptr<NvdecPool> NvdecPool::of(Device device) {
  std::shared_ptr<gpu::Gpu> gpu = gpu::Gpu::of(device);
  static auto* const all = new std::map<int, std::weak_ptr<NvdecPool>>;
  const std::scoped_lock lock(fork_safe_mutex<NvdecPool>());
  std::shared_ptr<NvdecPool> pool = (*all)[device.id].lock();
  if (!pool) (*all)[device.id] = pool = {new NvdecPool(std::move(gpu)), gpu::DeleteUnlessForked()};
  return pool;
}

std::unique_ptr<Cursor> NvdecPool::take(const std::string& parameters) {
  const std::uintptr_t context = gpu_->backend().context();
  if (auto idle = take_idle(parameters); idle && idle->parameters == parameters) return idle;
  auto cursor = std::make_unique<Cursor>(Cursor{parameters, gpu_->borrow_stream()});
  cursor->decoder = ffmpeg::module().open_decoder(
      parameters, ffmpeg::Hardware{context, cursor->stream->handle()});
  return cursor;
}

std::unique_ptr<Cursor> NvdecPool::take_idle(const std::string& parameters) {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return nullptr;
  const auto best = std::ranges::max_element(idle_, {}, [&](const Idle& idle) {
    if (idle.cursor->parameters != parameters) return 0;
    return idle.last_user == std::this_thread::get_id() ? 2 : 1;
  });
  std::unique_ptr<Cursor> cursor = std::move(best->cursor);
  idle_.erase(best);
  return cursor;
}

void NvdecPool::give_back(std::unique_ptr<Cursor> cursor) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back({std::move(cursor), std::this_thread::get_id()});
}

}  // namespace feedline::media
