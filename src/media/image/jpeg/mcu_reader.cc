#include "media/image/jpeg/mcu_reader.h"

#include <algorithm>

#include "core/error.h"

namespace feedline::media::jpeg {

McuReader::McuReader(const Baseline& picture, std::int64_t mcu_count)
    : scan_(picture.data),
      interval_(picture.restart_interval > 0 ? picture.restart_interval : mcu_count),
      regular_(scan_.reaches_end_marker() &&
               scan_.segments() == (mcu_count + interval_ - 1) / interval_) {
  for (int component = 0; component < std::ssize(picture.components); ++component)
    plan_blocks(picture, component);
}

void McuReader::plan_blocks(const Baseline& picture, int component) {
  // Both chroma components usually have the same tables, which are costly to build.
  const auto table_of = [&](auto& tables, HuffmanSpec Baseline::Component::* which) {
    const HuffmanSpec& spec = picture.components[component].*which;
    int first = 0;
    while ((picture.components[first].*which).symbols.data() != spec.symbols.data()) ++first;
    if (first == component) regular_ = regular_ && tables[first].build(spec);
    return &tables[first];
  };
  const DcTable* dc = table_of(tables_->dc, &Baseline::Component::dc);
  const AcTable* ac = table_of(tables_->ac, &Baseline::Component::ac);
  const Size blocks = component == 0 ? picture.luma_blocks : Size(1);
  for (int block = 0; block < blocks.height * blocks.width; ++block) {
    blocks_.push_back({dc, ac, component, nullptr, block % blocks.width, blocks.width});
  }
}

void McuReader::keep(int component, std::int16_t* coefficients, std::ptrdiff_t row_stride) {
  std::ptrdiff_t block = 0;
  for (BlockPlan& plan : blocks_) {
    if (plan.component == component)
      plan.coefficients = coefficients + (block++ / plan.columns * row_stride);
  }
}

void McuReader::read(std::int64_t first, int count) {
  if (first / interval_ > segment_) enter_segment(first / interval_);
  advance(first, -1);
  advance(first + count, 0);
}

void McuReader::advance(std::int64_t end, int column) {
  while (next_ < end) {
    if (next_ == (segment_ + 1) * interval_) enter_segment(segment_ + 1);
    const auto count = static_cast<int>(std::min(end, (segment_ + 1) * interval_) - next_);
    if (!decode_mcus({scan_.bytes(), scan_.segment_end(segment_), blocks_, count, column},
                     state_)) {
      fail<DataError>("the compressed data is damaged, within blocks {} to {}", next_,
                      next_ + count - 1);
    }
    next_ += count;
    if (column >= 0) column += count;
  }
}

void McuReader::enter_segment(std::int64_t segment) {
  segment_ = segment;
  next_ = segment * interval_;
  state_ = {scan_.segment_begin(segment)};
}

}  // namespace feedline::media::jpeg
