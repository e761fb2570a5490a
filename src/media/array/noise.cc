#include "media/array/noise.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/array/noise.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "media/array/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace feedline::media::HWY_NAMESPACE {
namespace {

/// By Box and Muller's method.
void fill_with_normals(Random& random, std::span<float> out) {
  constexpr std::size_t kPiece = 256;
  constexpr hn::CappedTag<float, 16> kFloats;
  std::array<float, kPiece> lengths{};
  std::array<float, kPiece> turns{};
  Random own = random;
  for (std::size_t begin = 0; begin < out.size(); begin += kPiece) {
    const std::size_t count = std::min(kPiece, out.size() - begin);
    for (std::size_t i = 0; i < count; ++i) {
      lengths[i] = static_cast<float>(1 - own.uniform());
      turns[i] = static_cast<float>(own.uniform());
    }
    for (std::size_t i = 0; i < count; i += hn::MaxLanes(kFloats)) {
      const auto square = logarithm(hn::LoadU(kFloats, &lengths[i])) * hn::Set(kFloats, -2);
      hn::StoreU(hn::Sqrt(square) * cosine(hn::LoadU(kFloats, &turns[i])), kFloats, &turns[i]);
    }
    std::copy_n(turns.begin(), count, &out[begin]);
  }
  random = own;
}

}  // namespace
}  // namespace feedline::media::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media {

HWY_EXPORT(fill_with_normals);

void draw_normals(Random& random, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(fill_with_normals)(random, out);
}

}  // namespace feedline::media
#endif
