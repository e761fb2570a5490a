#include "containers/indexed.h"

#include <algorithm>

namespace feedline {

IndexedShard::IndexedShard(storage::Source source, std::string_view kind, storage::Index::Scan scan,
                           int columns)
    : source_(std::move(source)),
      index_(source_, kind, columns, std::move(scan)),
      count_(index_.size() + (source_.end() == storage::StreamEnd::complete ? 0 : 1)) {}

std::int64_t IndexedShard::size() const { return chosen_ ? std::ssize(*chosen_) : count_; }

std::string IndexedShard::place(std::int64_t record) const {
  const std::int64_t number = row_number(record);
  return fmt::format("record {} at byte {}", number,
                     number < index_.size() ? *index_[number] : source_.size());
}

void IndexedShard::plan_reads(std::int64_t record, std::size_t /*field*/, ReadPlan& plan) const {
  source_.plan(row(record), plan);
}

const std::int64_t* IndexedShard::row(std::int64_t record) const {
  const std::int64_t number = row_number(record);
  if (number == index_.size()) fail<DataError>("{}", describe(source_.end()));
  return index_[number];
}

IndexedShard::Extent IndexedShard::extent(std::int64_t record) const {
  const std::int64_t* cells = row(record);
  return {cells[0], cells[1]};
}

void IndexedShard::keep_range(std::int64_t begin, std::int64_t end) {
  first_ = begin;
  count_ = end - begin;
}

void IndexedShard::select(std::vector<std::int64_t> offsets, const std::string& index_path,
                          bool inside) {
  std::ranges::sort(offsets);
  std::vector<std::int64_t> chosen;
  std::int64_t number = 0;
  for (const std::int64_t offset : offsets) {
    while (number < index_.size() && index_[number][0] + index_[number][1] <= offset) ++number;
    if (number == index_.size() ||
        (inside ? *index_[number] > offset : *index_[number] != offset)) {
      fail<DataError>(
          "the index {} is stale, or another file's: no record starts at its byte {}. It can be "
          "left out",
          index_path, offset);
    }
    chosen.push_back(number++);
  }
  if (std::ssize(chosen) == number && number < index_.size()) {
    fail<DataError>("the index {} is stale: it ends after {} of {} records. It can be left out",
                    index_path, number, index_.size());
  }
  if (std::ssize(chosen) == index_.size()) return;
  std::erase_if(chosen,
                [&](std::int64_t kept) { return kept < first_ || kept >= first_ + count_; });
  chosen_ = std::move(chosen);
}

}  // namespace feedline
