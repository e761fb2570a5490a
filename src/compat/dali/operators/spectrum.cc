#include "media/audio/spectrum.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "compat/dali/operators/axes.h"
#include "compat/dali/operators/families.h"
#include "core/choose.h"
#include "core/error.h"
#include "media/array/arithmetic.h"
#include "media/array/convert.h"
#include "media/array/filter.h"
#include "media/array/kernels.h"
#include "media/array/rearrange.h"
#include "media/audio/filter_banks.h"
#include "media/image/pad.h"

// Operators that make spectrograms, or work on them.
namespace feedline::compat::dali {
namespace {

constexpr std::int64_t kLargestTransform = 1 << 16;

int transform_size(const Arguments& arguments, const char* name) {
  const std::int64_t size = arguments.integer(name);
  require(size >= 1 && size <= kLargestTransform, "{} must be from 1 to {}, got {}", name,
          kLargestTransform, size);
  return static_cast<int>(size);
}

std::vector<float> window_weights(const Site& site, int length) {
  const Numbers given = site.numbers("window_fn");
  require(given.empty() || std::ssize(given) == length,
          "window_fn must have window_length numbers");
  std::vector<float> weights(given.begin(), given.end());
  for (int i = 0; given.empty() && i < length; ++i)
    weights.push_back(
        static_cast<float>(0.5 - (0.5 * std::cos(2 * std::numbers::pi * (i + 0.5) / length))));
  return weights;
}

/// `signal` with `margin` more values on each side, which mirror it or are 0.
Tensor with_margins(std::span<const float> signal, int margin, bool mirrors) {
  if (std::ssize(signal) > INT32_MAX / 4) fail<DataError>("the signal is too long");
  const int length = static_cast<int>(signal.size());
  Tensor result = Tensor::empty(DType::float32, {length + (2 * margin)});
  float* start = result.span<float>().data() + margin;
  std::ranges::copy(signal, start);
  for (int away = 1; away <= margin; ++away) {
    for (const int at : {-away, length - 1 + away})
      start[at] = mirrors ? signal[media::fold_inside(at, length, image::PaddingMode::reflect)] : 0;
  }
  return result;
}

Kernel bind_spectrogram(const Site& site) {
  const int length = transform_size(site, "window_length");
  const int size = site.has("nfft") ? transform_size(site, "nfft") : length;
  const int hop = transform_size(site, "window_step");
  require(length <= size, "window_length must not exceed nfft");
  require(site.number("power") == 1 || site.number("power") == 2, "power must be 1 or 2");
  const bool is_time_first = choose<bool>("layout", site.word("layout"), {"ft", "tf"});
  const auto spectrum = std::make_shared<media::Spectrum>(size, window_weights(site, length));
  const std::int64_t bins = spectrum->bins();
  const Type output{DType::float32, is_time_first ? Shape{kVariable, bins} : Shape{bins, kVariable},
                    site.word("layout")};

  return {{output}, [=](const Call& call) {
            Tensor signal = media::converted(call.input(), DType::float32);
            const std::int64_t count = signal.shape().elements();
            const bool centers = call.flag("center_windows");
            if (std::ranges::count(signal.shape(), count) == 0)
              fail<DataError>("it needs one channel, and the shape is {}",
                              to_string(signal.shape()));
            if (count < (centers ? 1 : length))
              fail<DataError>("{} samples are too few for a window", count);
            const std::int64_t frames = ((count - (centers ? 0 : length)) / hop) + 1;
            if (centers)
              signal = with_margins(signal.span<float>(), length, call.flag("reflect_padding"));
            Tensor powers = Tensor::empty(DType::float32, {bins, frames});
            spectrum->compute(signal.span<float>().subspan(centers ? length - (length / 2) : 0),
                              hop, frames, call.number("power") == 1, powers.span<float>().data());
            call.give(is_time_first ? media::permuted(powers, Axes{1, 0}) : std::move(powers));
          }};
}

/// Filters one axis by taps that depend on its extent alone.
Kernel filter_bank_kernel(const Type& input, std::size_t axis, std::int64_t outputs,
                          const std::function<media::Taps(int extent)>& make_taps) {
  const auto taps_for = [=](std::int64_t extent) {
    if (extent < 2 || extent > kLargestTransform)
      fail<DataError>("it needs from 2 to {} values on axis {}, and not {}", kLargestTransform,
                      axis, extent);
    return make_taps(static_cast<int>(extent));
  };
  const auto known = input.shape[axis] == kVariable
                         ? nullptr
                         : std::make_shared<media::Taps>(taps_for(input.shape[axis]));
  Type output{DType::float32, input.shape, input.layout};
  output.shape[axis] = outputs;
  return {{output}, [=](const Call& call) {
            const Tensor values = call.input();
            call.give(known ? media::filter_axis(values, axis, *known)
                            : media::filter_axis(values, axis, taps_for(values.shape()[axis])));
          }};
}

Kernel bind_mel_filter_bank(const Site& site) {
  const Type& input = site.input();
  const double rate = site.number("sample_rate");
  const media::MelOptions options{
      .filters = transform_size(site, "nfilter"),
      .sample_rate = rate,
      .lowest_hertz = site.number("freq_low"),
      .highest_hertz = site.number("freq_high") > 0 ? site.number("freq_high") : rate / 2,
      .is_htk = choose<bool>("mel_formula", site.word("mel_formula"), {"slaney", "htk"}),
      .normalizes = site.flag("normalize")};
  require(options.lowest_hertz >= 0 && options.lowest_hertz < options.highest_hertz &&
              options.highest_hertz <= rate / 2 && std::isfinite(rate),
          "freq_low and freq_high must lie in that order between 0 and half of sample_rate");
  const std::size_t rank = input.shape.rank();
  const std::size_t axis =
      input.layout.empty() ? checked_axis(rank > 1 ? -2 : 0, rank) : axes_named("f", input)[0];
  return filter_bank_kernel(input, axis, options.filters,
                            [=](int bins) { return media::mel_taps(bins, options); });
}

Kernel bind_mfcc(const Site& site) {
  const std::size_t axis = checked_axis(site.number("axis"), site.input().shape.rank());
  const int wanted = transform_size(site, "n_mfcc");
  const int type = transform_size(site, "dct_type");
  const bool normalizes = site.flag("normalize");
  const double lifter = site.number("lifter");
  require(type <= 4 && !(type == 1 && normalizes),
          "dct_type must be from 1 to 4, and not 1 with normalize");
  const std::int64_t outputs = std::min<std::int64_t>(wanted, site.input().shape[axis]);
  return filter_bank_kernel(site.input(), axis, outputs, [=](int length) {
    media::Taps taps = media::cosine_taps(length, std::min(wanted, length), type, normalizes);
    for (std::size_t i = 0; lifter != 0 && i < taps.weights.size(); ++i) {
      const std::size_t order = (i / length) + 1;
      taps.weights[i] *=
          static_cast<float>(1 + (lifter / 2 * std::sin(std::numbers::pi * order / lifter)));
    }
    return taps;
  });
}

Kernel bind_to_decibels(const Site& site) {
  const double multiplier = site.number("multiplier");
  require(multiplier > 0 && (!site.has("reference") || site.number("reference") != 0),
          "multiplier must be positive, and reference not 0");
  const auto least = static_cast<float>(
      std::clamp<double>(std::pow(10, site.number("cutoff_db") / multiplier), FLT_MIN, FLT_MAX));
  const Type& input = site.input();
  return {{{DType::float32, input.shape, input.layout}}, [=](const Call& call) {
            const Tensor values = media::converted(call.input(), DType::float32);
            auto* out = reinterpret_cast<float*>(call.output().allocate(values.shape()).data());
            if (values.bytes().empty()) return;
            const double reference =
                call.has("reference")
                    ? call.number("reference")
                    : media::reduce(media::Reduction::maximum,
                                    values.reshaped({values.shape().elements()}), {1})
                          .item<double>();
            media::kernels::scaled_logarithm(
                values.span<float>(), static_cast<float>(reference == 0 ? 1 : 1 / reference), least,
                static_cast<float>(multiplier / std::numbers::ln10), out);
          }};
}

}  // namespace

Operators spectrum_operators() {
  return {
      {"spectrogram",
       "The power of each frequency in each window.",
       bind_spectrogram,
       {integer("nfft"), integer("window_length", 512), integer("window_step", 256),
        numbers("window_fn"), integer("power", 2), flag("center_windows", true),
        flag("reflect_padding", true), word("layout", "ft")}},
      {"mel_filter_bank",
       "Sums a spectrogram's frequencies in bands of the mel scale.",
       bind_mel_filter_bank,
       {integer("nfilter", 128), number("sample_rate", 44100), number("freq_low", 0),
        number("freq_high", 0), word("mel_formula", "slaney"), flag("normalize", true)}},
      {"to_decibels",
       "The logarithm of each value over a reference.",
       bind_to_decibels,
       {number("multiplier", 10), number("reference"), number("cutoff_db", -200)}},
      {"mfcc",
       "The cosine transform of a mel spectrogram.",
       bind_mfcc,
       {integer("n_mfcc", 20), integer("axis", 0), integer("dct_type", 2), flag("normalize"),
        number("lifter", 0)}},
  };
}

}  // namespace feedline::compat::dali
