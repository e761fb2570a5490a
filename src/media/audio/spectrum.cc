#include "media/audio/spectrum.h"

#include <algorithm>
#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/audio/spectrum.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedline::media::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr std::ptrdiff_t kLanes = hn::MaxLanes(kFloats);
using Floats = hn::Vec<decltype(kFloats)>;
using Turn = std::complex<float>;

/// One complex number of each frame.
struct Point {
  Floats real;
  Floats imaginary;
};

HWY_INLINE Point plus(Point a, Point b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
HWY_INLINE Point minus(Point a, Point b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
HWY_INLINE Point over_i(Point a) { return {a.imaginary, hn::Neg(a.real)}; }

HWY_INLINE Point times(Point a, float factor) {
  return {a.real * hn::Set(kFloats, factor), a.imaginary * hn::Set(kFloats, factor)};
}

HWY_INLINE Point turned(Point a, Turn turn) {
  const Floats cosine = hn::Set(kFloats, turn.real());
  const Floats sine = hn::Set(kFloats, turn.imag());
  return {(a.real * cosine) - (a.imaginary * sine), (a.real * sine) + (a.imaginary * cosine)};
}

HWY_INLINE Point load(const float* points, std::ptrdiff_t i) {
  return {hn::Load(kFloats, points + (2 * i * kLanes)),
          hn::Load(kFloats, points + (((2 * i) + 1) * kLanes))};
}

HWY_INLINE void store(Point point, float* points, std::ptrdiff_t i) {
  hn::Store(point.real, kFloats, points + (2 * i * kLanes));
  hn::Store(point.imaginary, kFloats, points + (((2 * i) + 1) * kLanes));
}

/// One pass of Stockham's algorithm, which needs no reordering. There are `count` interleaved
/// transforms of `length` points, and it splits each into `radix` shorter ones.
struct Pass {
  std::ptrdiff_t length;
  std::ptrdiff_t count;
  std::ptrdiff_t radix;
  std::span<const Turn> turns;

  Turn turn(std::ptrdiff_t k) const { return turns[k * (std::ssize(turns) / length)]; }
};

void split_in_four(const Pass& pass, const float* in, float* out) {
  const std::ptrdiff_t count = pass.count;
  const std::ptrdiff_t quarter = pass.length / 4 * count;
  for (std::ptrdiff_t p = 0; p < pass.length / 4; ++p) {
    const std::array turns = {pass.turn(p), pass.turn(2 * p), pass.turn(3 * p)};
    for (std::ptrdiff_t q = 0; q < count; ++q) {
      const std::ptrdiff_t from = (p * count) + q;
      const std::ptrdiff_t into = (4 * p * count) + q;
      const Point a = load(in, from);
      const Point b = load(in, from + quarter);
      const Point c = load(in, from + (2 * quarter));
      const Point d = load(in, from + (3 * quarter));
      const Point across = over_i(minus(b, d));
      store(plus(plus(a, c), plus(b, d)), out, into);
      store(turned(plus(minus(a, c), across), turns[0]), out, into + count);
      store(turned(minus(plus(a, c), plus(b, d)), turns[1]), out, into + (2 * count));
      store(turned(minus(minus(a, c), across), turns[2]), out, into + (3 * count));
    }
  }
}

void split_in_two(const Pass& pass, const float* in, float* out) {
  const std::ptrdiff_t count = pass.count;
  for (std::ptrdiff_t p = 0; p < pass.length / 2; ++p) {
    const Turn turn = pass.turn(p);
    for (std::ptrdiff_t q = 0; q < count; ++q) {
      const Point a = load(in, (p * count) + q);
      const Point b = load(in, ((p + (pass.length / 2)) * count) + q);
      store(plus(a, b), out, (2 * p * count) + q);
      store(turned(minus(a, b), turn), out, (((2 * p) + 1) * count) + q);
    }
  }
}

/// For frames of 25 ms.
void split_in_five(const Pass& pass, const float* in, float* out) {
  const std::ptrdiff_t count = pass.count;
  const std::ptrdiff_t fifth = pass.length / 5;
  const Turn near = pass.turn(4 * fifth);
  const Turn far = pass.turn(3 * fifth);
  for (std::ptrdiff_t p = 0; p < fifth; ++p) {
    const std::array turns = {pass.turn(p), pass.turn(2 * p), pass.turn(3 * p), pass.turn(4 * p)};
    for (std::ptrdiff_t q = 0; q < count; ++q) {
      const auto term = [&](int j) HWY_ATTR { return load(in, ((p + (j * fifth)) * count) + q); };
      const auto put = [&](int k, Point sum) HWY_ATTR {
        store(k == 0 || p == 0 ? sum : turned(sum, turns[k - 1]), out, (((5 * p) + k) * count) + q);
      };
      const Point outer = plus(term(1), term(4));
      const Point inner = plus(term(2), term(3));
      const Point outer_gap = minus(term(1), term(4));
      const Point inner_gap = minus(term(2), term(3));
      const auto put_pair = [&](int k, Turn of_outer, Turn of_inner) HWY_ATTR {
        const Point even =
            plus(term(0), plus(times(outer, of_outer.real()), times(inner, of_inner.real())));
        const Point odd =
            over_i(plus(times(outer_gap, of_outer.imag()), times(inner_gap, of_inner.imag())));
        put(k, plus(even, odd));
        put(5 - k, minus(even, odd));
      };
      put(0, plus(term(0), plus(outer, inner)));
      put_pair(1, near, far);
      put_pair(2, far, std::conj(near));
    }
  }
}

void split_in_any(const Pass& pass, const float* in, float* out) {
  const std::ptrdiff_t part = pass.length / pass.radix;
  for (std::ptrdiff_t p = 0; p < part; ++p) {
    for (std::ptrdiff_t k = 0; k < pass.radix; ++k) {
      const std::ptrdiff_t into = ((pass.radix * p) + k) * pass.count;
      for (std::ptrdiff_t j = 0; j < pass.radix; ++j) {
        const Turn turn = pass.turn((p + (j * part)) * k % pass.length);
        for (std::ptrdiff_t q = 0; q < pass.count; ++q) {
          const Point term = turned(load(in, ((p + (j * part)) * pass.count) + q), turn);
          store(j == 0 ? term : plus(load(out, into + q), term), out, into + q);
        }
      }
    }
  }
}

/// Returns the one of the two buffers that has the result.
float* transform(std::ptrdiff_t length, std::span<const Turn> turns, float* points, float* spare) {
  for (Pass pass{length, 1, 0, turns}; pass.length > 1; std::swap(points, spare)) {
    pass.radix = pass.length % 4 == 0 ? 4 : 2;
    while (pass.length % pass.radix != 0) ++pass.radix;
    switch (pass.radix) {
      case 2: split_in_two(pass, points, spare); break;
      case 4: split_in_four(pass, points, spare); break;
      case 5: split_in_five(pass, points, spare); break;
      default: split_in_any(pass, points, spare);
    }
    pass.length /= pass.radix;
    pass.count *= pass.radix;
  }
  return points;
}

/// An even number of real samples is transformed as half as many complex ones.
void load_frames(const Spectrum::Job& job, std::int64_t first, float* points) {
  std::array<std::int32_t, kLanes> starts{};
  for (std::int64_t lane = 0; lane < std::min<std::int64_t>(kLanes, job.frames - first); ++lane)
    starts[lane] = static_cast<std::int32_t>(lane * job.hop);
  const auto offsets = hn::LoadU(kInts, starts.data());
  const float* signal = job.signal + (first * job.hop);
  const std::ptrdiff_t spacing = job.size % 2 == 0 ? kLanes : 2 * kLanes;
  const std::ptrdiff_t written = spacing == kLanes ? std::ssize(job.window) * kLanes : 0;
  std::fill(points + written, points + (job.size * spacing), 0.0F);
  for (std::ptrdiff_t i = 0; i < std::ssize(job.window); ++i) {
    const Floats samples = hn::GatherIndex(kFloats, signal + i, offsets);
    hn::Store(samples * hn::Set(kFloats, job.window[i]), kFloats, points + (i * spacing));
  }
}

HWY_INLINE Point bin_of(const Spectrum::Job& job, const float* points, std::ptrdiff_t bin) {
  if (job.size % 2 == 1) return load(points, bin);
  const std::ptrdiff_t half = job.size / 2;
  const Point own = load(points, bin == half ? 0 : bin);
  Point mirrored = load(points, bin == 0 ? 0 : half - bin);
  mirrored.imaginary = hn::Neg(mirrored.imaginary);
  return times(plus(plus(own, mirrored), turned(over_i(minus(own, mirrored)), job.turns[bin])),
               0.5F);
}

void compute_spectrum(const Spectrum::Job& job) {
  const std::ptrdiff_t length = job.size % 2 == 0 ? job.size / 2 : job.size;
  const auto buffers = hwy::AllocateAligned<float>(4 * length * kLanes);
  for (std::int64_t first = 0; first < job.frames; first += kLanes) {
    load_frames(job, first, buffers.get());
    const float* points =
        transform(length, job.turns, buffers.get(), buffers.get() + (2 * length * kLanes));
    for (std::ptrdiff_t bin = 0; bin <= job.size / 2; ++bin) {
      const Point point = bin_of(job, points, bin);
      const Floats power = (point.real * point.real) + (point.imaginary * point.imaginary);
      const Floats result = job.takes_root ? hn::Sqrt(power) : power;
      float* out = job.out + (bin * job.frames) + first;
      if (first + kLanes <= job.frames) {
        hn::StoreU(result, kFloats, out);
      } else {
        std::array<float, kLanes> last;
        hn::StoreU(result, kFloats, last.data());
        std::copy_n(last.begin(), job.frames - first, out);
      }
    }
  }
}

}  // namespace
}  // namespace feedline::media::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedline::media {

HWY_EXPORT(compute_spectrum);

Spectrum::Spectrum(int size, std::vector<float> window) : size_(size), window_(std::move(window)) {
  turns_.reserve(size);
  for (int k = 0; k < size; ++k)
    turns_.emplace_back(std::polar(1.0, -2 * std::numbers::pi * k / size));
}

void Spectrum::compute(std::span<const float> signal, int hop, std::int64_t frames, bool takes_root,
                       float* out) const {
  HWY_DYNAMIC_DISPATCH(compute_spectrum)(
      {size_, window_, turns_, signal.data(), hop, frames, takes_root, out});
}

}  // namespace feedline::media
#endif
