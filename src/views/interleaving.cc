#include "views/interleaving.h"

#include <bit>
#include <numeric>

namespace feedline {
namespace {

constexpr std::size_t kFewParts = 64;
constexpr std::int64_t kLongestTable = 1 << 25;

/// The places that are still free, as a Fenwick tree.
class FreePlaces {
 public:
  explicit FreePlaces(std::uint32_t count) : sums_(std::bit_ceil(count)) {
    for (std::uint32_t i = 1; i < sums_.size(); ++i) sums_[i] = i & -i;
  }

  /// Takes the one that has `rank` free ones before it.
  std::uint32_t take(std::uint32_t rank) {
    std::uint32_t place = 0;
    for (auto step = static_cast<std::uint32_t>(sums_.size() / 2); step > 0; step /= 2) {
      std::uint32_t& below = sums_[place + step];
      if (rank < below) {
        --below;
      } else {
        rank -= below;
        place += step;
      }
    }
    return place;
  }

 private:
  std::vector<std::uint32_t> sums_;
};

}  // namespace

Interleaving::Interleaving(std::vector<std::int64_t> quotas)
    : quotas_(std::move(quotas)), size_(std::reduce(quotas_.begin(), quotas_.end())) {
  if (quotas_.size() > kFewParts && size_ <= kLongestTable) fill_table();
}

void Interleaving::fill_table() {
  table_.resize(size_);
  FreePlaces free(size_);
  std::int64_t places = size_;
  for (std::size_t part = 0; part < quotas_.size(); places -= quotas_[part++]) {
    for (std::int64_t nth = 0; nth < quotas_[part]; ++nth) {
      const std::int64_t rank = (((nth + 1) * places) - 1) / quotas_[part];
      table_[free.take(rank - nth)] = {part, nth};
    }
  }
}

Interleaving::Turn Interleaving::operator[](std::int64_t place) const {
  if (!table_.empty()) return {table_[place].first, table_[place].second};
  __extension__ using Wide = __int128;
  std::int64_t places = size_;
  for (std::size_t part = 0;; places -= quotas_[part++]) {
    const auto taken_before = [&](std::int64_t end) {
      return static_cast<std::int64_t>(Wide{end} * quotas_[part] / places);
    };
    const std::int64_t nth = taken_before(place);
    if (taken_before(place + 1) > nth) return {part, nth};
    place -= nth;
  }
}

}  // namespace feedline
