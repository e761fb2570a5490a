// Functions of float lanes that give the same bits on every instruction set. Highway's own fuse
// multiplications and additions where they can. It has that library's toggling guard.

#if defined(FEEDLINE_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FEEDLINE_FLOATS_INL_H
#undef FEEDLINE_FLOATS_INL_H
#else
#define FEEDLINE_FLOATS_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Of positive, normal numbers.
template <class Floats>
HWY_INLINE Floats logarithm(Floats x) {
  constexpr std::int32_t kRootOfHalf = 0x3F3504F3;
  const hn::DFromV<Floats> floats;
  const hn::RebindToSigned<decltype(floats)> ints;
  const Floats one = hn::Set(floats, 1);
  const auto exponent = hn::ShiftRight<23>(hn::BitCast(ints, x) - hn::Set(ints, kRootOfHalf));
  const Floats mantissa = hn::BitCast(floats, hn::BitCast(ints, x) - hn::ShiftLeft<23>(exponent));
  // ln m = 2 artanh s
  const Floats s = (mantissa - one) / (mantissa + one);
  const Floats square = s * s;
  const auto term = [&](float odd) HWY_ATTR { return hn::Set(floats, 2 / odd); };
  const Floats series =
      term(1) +
      (square * (term(3) + (square * (term(5) + (square * (term(7) + (square * term(9))))))));
  return (hn::ConvertTo(floats, exponent) * hn::Set(floats, std::numbers::ln2_v<float>)) +
         (series * s);
}

/// cos(2 pi turns), for turns from 0 to 1.
template <class Floats>
HWY_INLINE Floats cosine(Floats turns) {
  const hn::DFromV<Floats> floats;
  // It is the sine of an angle of at most a quarter turn.
  const Floats angle = (hn::Abs(turns - hn::Set(floats, 0.5F)) - hn::Set(floats, 0.25F)) *
                       hn::Set(floats, 2 * std::numbers::pi_v<float>);
  const auto step = [&](float even, Floats rest) HWY_ATTR {
    return hn::Set(floats, 1) - (angle * angle * hn::Set(floats, 1 / (even * (even + 1))) * rest);
  };
  return angle * step(2, step(4, step(6, step(8, step(10, hn::Set(floats, 1))))));
}

}  // namespace feedline::media::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
