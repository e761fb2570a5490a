#include "media/image/kernels/unfilter.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/unfilter.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

enum Filter : std::uint8_t { none, sub, up, average, paeth };

// Each pixel depends on the one before, so a vector holds just one. What its spare lanes give is
// overwritten by the next.
constexpr hn::CappedTag<std::int16_t, 8> kSamples;
constexpr hn::Rebind<std::uint8_t, decltype(kSamples)> kStored;
using Pixel = hn::Vec<decltype(kSamples)>;

/// Of the three, the one that is nearest to left + above - corner.
HWY_INLINE Pixel nearest_neighbour(Pixel left, Pixel above, Pixel corner) {
  const Pixel low = hn::Min(left, above);
  const Pixel high = hn::Max(left, above);
  // The corner wins if it lies in the middle third between the others.
  const Pixel place = (corner + corner + corner - above) - left;
  const Pixel inner = hn::IfThenElse(hn::Gt(high, place), corner, low);
  return hn::IfThenElse(hn::Gt(place, low), inner, high);
}

template <Filter kFilter>
void add_predictions(const FilteredRow row) {
  for (std::ptrdiff_t first = 0; first < row.pixel_bytes; first += hn::MaxLanes(kSamples)) {
    Pixel left = hn::Zero(kSamples);
    Pixel corner = left;
    for (std::ptrdiff_t at = first; at < row.bytes; at += row.pixel_bytes) {
      const Pixel above = hn::PromoteTo(kSamples, hn::LoadU(kStored, row.above + at));
      if (kFilter == average) left = hn::ShiftRight<1>(left + above);
      if (kFilter == paeth) left = nearest_neighbour(left, above, corner);
      left = (left + hn::PromoteTo(kSamples, hn::LoadU(kStored, row.differences + at))) &
             hn::Set(kSamples, 0xFF);
      hn::StoreU(hn::DemoteTo(kStored, left), kStored, row.out + at);
      corner = above;
    }
  }
}

void add_above(const FilteredRow row) {
  const hn::CappedTag<std::uint8_t, kUnfilterSlack> bytes;
  for (std::ptrdiff_t at = 0; at < row.bytes; at += hn::MaxLanes(bytes)) {
    hn::StoreU(hn::LoadU(bytes, row.differences + at) + hn::LoadU(bytes, row.above + at), bytes,
               row.out + at);
  }
}

void unfilter_row(const FilteredRow& row) {
  switch (row.filter) {
    case sub: return add_predictions<sub>(row);
    case up: return add_above(row);
    case average: return add_predictions<average>(row);
    case paeth: return add_predictions<paeth>(row);
    default: std::copy_n(row.differences, row.bytes, row.out);
  }
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(unfilter_row);

void unfilter(const FilteredRow& row) { HWY_DYNAMIC_DISPATCH(unfilter_row)(row); }

}  // namespace feedline::media::kernels
#endif
