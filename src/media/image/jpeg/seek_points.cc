#include "media/image/jpeg/seek_points.h"

#include <algorithm>

namespace feedline::media::jpeg {
namespace {

// Three predictors, as wide as a valid file's get, lie below the bit's number.
constexpr int kPredictorBits = 11;
constexpr int kPredictorValues = 1 << kPredictorBits;

std::uint64_t pack(const EntropyState& state) {
  std::uint64_t packed = state.bit;
  for (const int predictor : state.predictors)
    packed = (packed << kPredictorBits) |
             ((predictor + (kPredictorValues / 2)) & (kPredictorValues - 1));
  return packed;
}

EntropyState unpack(std::uint64_t packed) {
  EntropyState state;
  for (int i = 2; i >= 0; --i, packed >>= kPredictorBits)
    state.predictors[i] = static_cast<int>(packed % kPredictorValues) - (kPredictorValues / 2);
  state.bit = static_cast<std::int64_t>(packed);
  return state;
}

}  // namespace

std::optional<SeekPoints::Point> SeekPoints::last_known(std::int64_t after,
                                                        std::int64_t limit) const {
  for (auto i = std::min(limit / spacing_, std::ssize(packed_)); i * spacing_ > after; --i) {
    if (packed_[i - 1] != 0) return Point{i * spacing_, unpack(packed_[i - 1])};
  }
  return std::nullopt;
}

std::int64_t SeekPoints::next_unknown(std::int64_t after, std::int64_t limit) const {
  for (auto i = (after / spacing_) + 1; i <= std::ssize(packed_) && i * spacing_ < limit; ++i) {
    if (packed_[i - 1] == 0) return i * spacing_;
  }
  return limit;
}

void SeekPoints::note(std::int64_t mcu, const EntropyState& state) {
  if (mcu == 0 || mcu % spacing_ != 0) return;
  std::uint64_t& point = packed_[(mcu / spacing_) - 1];
  const std::uint64_t packed = pack(state);
  // A state that does not fit leaves its point unknown.
  if (point != 0 || unpack(packed) != state) return;
  point = packed;
  has_grown_ = true;
}

}  // namespace feedline::media::jpeg
