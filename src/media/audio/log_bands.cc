#include "media/audio/log_bands.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/audio/log_bands.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/array/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<float, 16> kFloats;
constexpr std::int64_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;

void compute_log_bands(const LogBands& job, float* out) {
  const Taps& filters = job.filters;
  for (std::int64_t band = 0; band < filters.outputs(); ++band) {
    const float* weights = &filters.weights[band * filters.count];
    int taps = filters.count;
    while (taps > 0 && weights[taps - 1] == 0) --taps;
    for (std::int64_t first = 0; first < job.frames; first += kLanes) {
      const float* powers = job.powers + (filters.first[band] * job.frames) + first;
      Floats sum = hn::Zero(kFloats);
      for (int tap = 0; tap < taps; ++tap)
        sum = sum +
              (hn::LoadU(kFloats, powers + (tap * job.frames)) * hn::Set(kFloats, weights[tap]));
      const Floats nan_unless_finite = sum * hn::Zero(kFloats);
      const Floats level =
          (logarithm(hn::Max(sum, hn::Set(kFloats, job.floor))) + nan_unless_finite) *
          hn::Set(kFloats, job.scale);
      float* into = out + (band * job.band_stride) + (first * job.frame_stride);
      if (job.frame_stride == 1 && first + kLanes <= job.frames) {
        hn::StoreU(level, kFloats, into);
        continue;
      }
      std::array<float, kLanes> lanes;
      hn::StoreU(level, kFloats, lanes.data());
      for (std::int64_t i = 0; i < std::min(kLanes, job.frames - first); ++i)
        into[i * job.frame_stride] = lanes[i];
    }
  }
}

}  // namespace
}  // namespace feedline::media::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media {

HWY_EXPORT(compute_log_bands);

void write_log_bands(const LogBands& job, float* out) {
  HWY_DYNAMIC_DISPATCH(compute_log_bands)(job, out);
}

}  // namespace feedline::media
#endif
