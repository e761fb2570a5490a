#include "media/image/kernels/unstuff.h"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/image/kernels/unstuff.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::uint8_t kPrefix = 0xFF;

/// Returns how many bytes it copied. A vector is stored whole, and the next overwrites its excess.
HWY_INLINE std::ptrdiff_t copy_to_prefix(const std::uint8_t* from, std::ptrdiff_t count,
                                         std::uint8_t* out) {
  const hn::ScalableTag<std::uint8_t> tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  std::ptrdiff_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const auto bytes = hn::LoadU(tag, from + i);
    hn::StoreU(bytes, tag, out + i);
    const std::ptrdiff_t found = hn::FindFirstTrue(tag, hn::Eq(bytes, hn::Set(tag, kPrefix)));
    if (found >= 0) return i + found;
  }
  for (; i < count && from[i] != kPrefix; ++i) out[i] = from[i];
  return i;
}

void copy_unstuffed(const std::uint8_t*& next, const std::uint8_t* end, std::uint8_t*& out) {
  const std::uint8_t* from = next;
  std::uint8_t* to = out;
  while (true) {
    const std::ptrdiff_t count = copy_to_prefix(from, end - from, to);
    from += count;
    to += count;
    if (end - from < 2 || from[1] != 0) break;
    *to++ = kPrefix;
    from += 2;
  }
  next = from;
  out = to;
}

}  // namespace
}  // namespace feedline::media::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media::kernels {

HWY_EXPORT(copy_unstuffed);

void unstuff(const std::uint8_t*& next, const std::uint8_t* end, std::uint8_t*& out) {
  HWY_DYNAMIC_DISPATCH(copy_unstuffed)(next, end, out);
}

}  // namespace feedline::media::kernels
#endif
