#include "media/image/jpeg/baseline.h"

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

BaselineReader::BaselineReader(const Baseline& image, SeekPoints& points)
    : image_(image),
      points_(points),
      scan_(image.data),
      interval_(image.restart_interval > 0 ? image.restart_interval : image.mcu_count()),
      regular_(scan_.reaches_end_marker() &&
               scan_.segments() == divide_up(image.mcu_count(), interval_)) {
  for (int component = 0; component < std::ssize(image.components); ++component)
    plan_blocks(component);
  blocks_per_mcu_ = std::ssize(blocks_);
  blocks_.resize(blocks_.size() * (kMostLeading + kMostMcus));
  for (std::size_t i = blocks_per_mcu_; i < blocks_.size(); ++i)
    blocks_[i] = blocks_[i - blocks_per_mcu_];
}

void BaselineReader::plan_blocks(int component) {
  const auto* dc = table_for<DcTable>(image_.tables[component].dc, component);
  const auto* ac = table_for<AcTable>(image_.tables[component].ac, component);
  regular_ = regular_ && dc != nullptr && ac != nullptr;
  const Size blocks = image_.blocks(component);
  for (int block = 0; block < blocks.height * blocks.width; ++block)
    blocks_.push_back({dc, ac, unwanted_.data(), unwanted_.data(), component});
}

void BaselineReader::keep(int component, int side, std::int16_t* coefficients,
                          std::ptrdiff_t row_stride) {
  const Size blocks = image_.blocks(component);
  const auto first = std::ranges::find(blocks_, component, &BlockPlan::component);
  for (int mcu = 0; mcu < kMostMcus; ++mcu) {
    auto plan = first + ((kMostLeading + mcu) * blocks_per_mcu_);
    for (int y = 0; y < blocks.height; ++y) {
      for (int x = 0; x < blocks.width; ++x, ++plan) {
        plan->first =
            coefficients + (y * row_stride) + kernels::block_offset((mcu * blocks.width) + x, side);
        if (side > 1) plan->coefficients = plan->first;
      }
    }
  }
}

void BaselineReader::read(int row, int left, int count) {
  const std::int64_t first = (std::int64_t{row} * image_.mcus_per_row()) + left;
  if (first > next_) approach(first);
  if (read_in_halves(first, first + count)) return;
  advance(first, false);
  advance(first + count, true);
}

bool BaselineReader::check() {
  while (regular_ && next_ < image_.mcu_count()) {
    const std::int64_t end = std::min(image_.mcu_count(), ((next_ / interval_) + 1) * interval_);
    approach(end - 1);
    advance(end, false);
  }
  return regular_;
}

void BaselineReader::approach(std::int64_t mcu) {
  if (mcu / interval_ > segment_) enter_segment(mcu / interval_);
  const auto point = points_.last_known(next_, mcu);
  if (point && leads_on(*point)) {
    next_ = point->mcu;
    state_ = point->state;
  }
}

bool BaselineReader::leads_on(const SeekPoints::Point& point) const {
  return point.state.bit >= state_.bit && point.state.bit <= scan_.segment_end(segment_);
}

bool BaselineReader::read_in_halves(std::int64_t first, std::int64_t end) {
  if (first - next_ > kMostLeading || end > (segment_ + 1) * interval_ ||
      points_.next_unknown(next_, end) != end) {
    return false;
  }
  auto middle = points_.last_known(next_, std::min(end - 1, (next_ + end + points_.spacing()) / 2));
  if (!middle || !leads_on(*middle)) return false;
  points_.note(next_, state_);
  EntropyState state = state_;
  // Where it fails, reading in order finds the place of the damage.
  if (!decode_side_by_side(bits(), {blocks(next_ - first, middle->mcu - first), state},
                           {blocks(middle->mcu - first, end - first), middle->state})) {
    return false;
  }
  next_ = end;
  state_ = middle->state;
  return true;
}

void BaselineReader::advance(std::int64_t end, bool keeps) {
  for (const std::int64_t first = next_; next_ < end;) {
    if (next_ == (segment_ + 1) * interval_) enter_segment(segment_ + 1);
    points_.note(next_, state_);
    const std::int64_t stop =
        points_.next_unknown(next_, std::min({end, (segment_ + 1) * interval_, next_ + kMostMcus}));
    const std::size_t done =
        keeps ? decode_blocks(bits(), {blocks(next_ - first, stop - first), state_})
              : skip_blocks(bits(), {blocks(0, stop - next_), state_});
    next_ += static_cast<std::int64_t>(done) / blocks_per_mcu_;
    if (next_ != stop) fail<DataError>("the compressed data is damaged, at block {}", next_);
  }
}

std::span<const BlockPlan> BaselineReader::blocks(std::int64_t begin, std::int64_t end) const {
  return std::span(blocks_).subspan((kMostLeading + begin) * blocks_per_mcu_,
                                    (end - begin) * blocks_per_mcu_);
}

void BaselineReader::enter_segment(std::int64_t segment) {
  segment_ = segment;
  next_ = segment * interval_;
  state_ = {scan_.segment_begin(segment)};
}

}  // namespace feedline::media::jpeg
