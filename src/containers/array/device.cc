#include "containers/array/device.h"

#include <fmt/core.h>

#include "core/settings.h"
#include "core/strided.h"
#include "gpu/pending.h"

namespace feedline::media {
namespace {

// A direct read opens and registers its file, and bypasses the page cache. So small ones lose.
constexpr std::int64_t kLeastDirectBytes = 4 << 20;

gpu::ArrangeTask arrangement(const StoredArray& array, const Region& region, const Tensor& fill) {
  const auto item = static_cast<int>(item_size(array.dtype));
  const bool is_complex = array.dtype == DType::complex64 || array.dtype == DType::complex128;
  const int number = is_complex ? item / 2 : item;
  gpu::ArrangeTask task{nullptr,
                        nullptr,
                        {},
                        static_cast<int>(array.shape.rank()),
                        item,
                        array.big_endian ? number : 1,
                        array.dtype == DType::boolean};
  const Shape strides = array.fortran_order ? reversed(dense_strides(reversed(array.shape), item))
                                            : dense_strides(array.shape, item);
  for (std::size_t axis = 0; axis < array.shape.rank(); ++axis)
    task.axes[axis] = {region.shape[axis], region.start[axis], array.shape[axis], strides[axis]};
  std::ranges::copy(fill.bytes(), task.fill.begin());
  return task;
}

}  // namespace

std::string explain_reads_on_gpu(Device device) {
  const std::string absence = gpu::Gpu::of(device)->backend().why_no_direct_storage();
  if (!absence.empty()) return "without GPUDirect Storage: " + absence;
  return fmt::format("with GPUDirect Storage from {} MiB on", kLeastDirectBytes >> 20);
}

void read_region_on_gpu(const StoredArray& array, const Region& region, const Tensor& fill,
                        const std::string& path, const ReadBytes& read, GpuStats* stats,
                        Slot& slot) {
  gpu::ArrangeTask task = arrangement(array, region, fill);
  std::int64_t offset = array.offset;
  std::int64_t bytes = array.bytes();
  if (task.rank > 0) {
    gpu::ArrangeTask::Axis& slowest = task.axes[array.fortran_order ? task.rank - 1 : 0];
    const std::int64_t first = std::clamp<std::int64_t>(slowest.start, 0, slowest.extent);
    slowest.extent = std::clamp(slowest.start + slowest.length, first, slowest.extent) - first;
    slowest.start -= first;
    offset += first * slowest.stride;
    bytes = slowest.extent * slowest.stride;
  }
  checked_sample_bytes(bytes);
  checked_sample_bytes(region.shape.elements(), task.item_bytes);

  const std::shared_ptr<gpu::Gpu> gpu = gpu::Gpu::of(slot.feature().device);
  Tensor slab;
  if (!path.empty() && bytes >= kLeastDirectBytes &&
      gpu->backend().why_no_direct_storage().empty()) {
    slab = gpu->allocate(gpu::Gpu::Use::scratch, DType::uint8, {bytes});
    if (!gpu->backend().read_directly(path, offset, slab.bytes())) slab = {};
    if (stats != nullptr) ++(slab ? stats->cufile_reads : stats->cufile_refusals);
  }
  if (!slab) {
    slab = gpu->allocate(gpu::Gpu::Use::pinned, DType::uint8, {bytes});
    read(offset, slab.bytes());
  }
  const bool is_plain = !array.fortran_order && task.swapped_bytes == 1 && !task.is_boolean &&
                        region.shape == array.shape &&
                        region.start == Region::whole(array.shape).start;
  gpu::defer(slot, array.dtype, region.shape, [=](gpu::Work& work, std::byte* out) {
    if (is_plain) return work.write(slab, out);
    gpu::ArrangeTask placed = task;
    placed.to = out;
    placed.from = work.on_gpu(slab);
    work.add(placed);
  });
}

}  // namespace feedline::media
