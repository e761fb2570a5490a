#include "media/image/jpeg/mcu_reader.h"

#include <algorithm>
#include <array>
#include <memory>

#include "core/error.h"
#include "media/image/kernels/idct.h"

namespace feedline::media::jpeg {
namespace {

/// Tables are costly to build. Both chroma components usually have the same, and so do many
/// images, so a thread keeps its latest. Null if `spec` is not valid.
template <class Table>
const Table* table_for(const HuffmanSpec& spec, int component) {
  thread_local std::array<std::unique_ptr<Table>, 3> tables;
  // Those of later components may yet be replaced.
  for (int i = 0; i <= component; ++i) {
    if (tables[i] && tables[i]->code.is_built_from(spec)) return tables[i].get();
  }
  std::unique_ptr<Table>& table = tables[component];
  if (!table) table = std::make_unique<Table>();
  if (!table->build(spec)) table.reset();
  return table.get();
}

}  // namespace

McuReader::McuReader(const Baseline& image, SeekPoints& points)
    : image_(image),
      points_(points),
      scan_(image.data),
      interval_(image.restart_interval > 0 ? image.restart_interval : image.mcu_count()),
      regular_(scan_.reaches_end_marker() &&
               scan_.segments() == divide_up(image.mcu_count(), interval_)) {
  for (int component = 0; component < std::ssize(image.components); ++component)
    plan_blocks(component);
  blocks_per_mcu_ = static_cast<int>(blocks_.size());
  blocks_.resize(blocks_.size() * kMostMcus);
  for (std::size_t i = blocks_per_mcu_; i < blocks_.size(); ++i)
    blocks_[i] = blocks_[i - blocks_per_mcu_];
}

void McuReader::plan_blocks(int component) {
  const auto* dc = table_for<DcTable>(image_.components[component].dc, component);
  const auto* ac = table_for<AcTable>(image_.components[component].ac, component);
  regular_ = regular_ && dc != nullptr && ac != nullptr;
  const Size blocks = image_.blocks(component);
  for (int block = 0; block < blocks.height * blocks.width; ++block)
    blocks_.push_back({dc, ac, &unwanted_, component, false});
}

void McuReader::keep(int component, int side, std::int16_t* coefficients,
                     std::ptrdiff_t row_stride) {
  const Size blocks = image_.blocks(component);
  const auto first = std::ranges::find(blocks_, component, &BlockPlan::component);
  for (int mcu = 0; mcu < kMostMcus; ++mcu) {
    auto plan = first + (std::ptrdiff_t{mcu} * blocks_per_mcu_);
    for (int y = 0; y < blocks.height; ++y) {
      for (int x = 0; x < blocks.width; ++x, ++plan) {
        plan->coefficients =
            coefficients + (y * row_stride) + kernels::block_offset((mcu * blocks.width) + x, side);
        plan->keeps_ac = side > 1;
      }
    }
  }
}

void McuReader::read(std::int64_t first, int count) {
  if (first > next_) {
    approach(first);
    advance(first, false);
  }
  advance(first + count, true);
}

void McuReader::approach(std::int64_t mcu) {
  if (mcu / interval_ > segment_) enter_segment(mcu / interval_);
  const auto point = points_.last_known(next_, mcu);
  // Whatever a point holds, decoding stays within the data.
  if (point && point->state.bit >= state_.bit && point->state.bit <= scan_.segment_end(segment_)) {
    next_ = point->mcu;
    state_ = point->state;
  }
}

void McuReader::advance(std::int64_t end, bool keeps) {
  const BlockPlan* blocks = blocks_.data();
  while (next_ < end) {
    if (next_ == (segment_ + 1) * interval_) enter_segment(segment_ + 1);
    points_.note(next_, state_);
    const std::int64_t stop =
        points_.next_unknown(next_, std::min(end, (segment_ + 1) * interval_));
    const auto count = static_cast<int>(stop - next_);
    next_ += decode_mcus(
        {scan_.bytes(), scan_.segment_end(segment_), blocks, blocks_per_mcu_, count, keeps},
        state_);
    if (next_ != stop) fail<DataError>("the compressed data is damaged, at block {}", next_);
    if (keeps) blocks += std::ptrdiff_t{count} * blocks_per_mcu_;
  }
}

void McuReader::enter_segment(std::int64_t segment) {
  segment_ = segment;
  next_ = segment * interval_;
  state_ = {scan_.segment_begin(segment)};
}

}  // namespace feedline::media::jpeg
