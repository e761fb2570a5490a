#include <algorithm>
#include <cmath>

#include "compat/dali/operators/families.h"
#include "core/choose.h"
#include "core/error.h"
#include "media/array/convert.h"
#include "media/array/kernels.h"
#include "media/audio/audio_file.h"
#include "media/audio/samples.h"

// Operators on waveforms.
namespace feedline::compat::dali {
namespace {

Kernel bind_audio_decoder(const Site& site) {
  require(site.input().dtype == DType::uint8 && site.input().shape.rank() == 1,
          "it needs a file's bytes");
  const audio::DecodeOptions options{.downmix = site.flag("downmix"),
                                     .quality = site.number("quality")};
  audio::DecodeOptions wanted = options;
  wanted.dtype = site.dtype_or(DType::float32);
  const Feature decoded = media::decoded_feature(wanted);

  return {{{decoded.dtype, decoded.shape}, {DType::float32}}, [=](const Call& call) {
            const Tensor bytes = call.input();
            media::AudioFile file(media::EncodedAudio::of(bytes.bytes()));
            const double asked = call.number("sample_rate");
            const double rate = asked > 0 ? asked : file.rate();
            require(rate >= 1 && rate <= media::kHighestRate, "a sample_rate of {} is out of range",
                    rate);
            call.give(media::at_full_scale(
                media::resample_audio(file.decode(options), file.rate(), rate, options.quality),
                wanted.dtype));
            call.give(Tensor::scalar(rate), 1);
          }};
}

/// The rates before and after, in any unit.
std::pair<double, double> resampling_rates(const Call& call) {
  if (call.has("scale")) return {1, call.number("scale")};
  if (call.has("out_length")) return {real(call.input().shape()[0]), call.number("out_length")};
  return {call.number("in_rate"), call.number("out_rate")};
}

Kernel bind_audio_resample(const Site& site) {
  Type output = site.input();
  output.dtype = site.dtype_or(output.dtype);
  require(output.shape.rank() == 1 || output.shape.rank() == 2,
          "it needs (samples) or (samples, channels)");
  require(media::is_sample_type(site.input().dtype) && media::is_sample_type(output.dtype),
          "it works on FLOAT, INT16 and INT32");
  require(site.has("in_rate") == site.has("out_rate") &&
              std::ranges::count(
                  std::array{site.has("in_rate"), site.has("scale"), site.has("out_length")},
                  true) == 1,
          "give in_rate and out_rate, or scale, or out_length");
  media::check_quality(site.number("quality"));
  output.shape[0] = kVariable;
  return {{output}, [dtype = output.dtype](const Call& call) {
            const auto [from, to] = resampling_rates(call);
            if (!(from > 0 && to > 0)) fail<DataError>("rates and lengths must be positive");
            call.give(media::at_full_scale(
                media::resample_audio(media::at_full_scale(call.input(), DType::float32), from, to,
                                      call.number("quality")),
                dtype));
          }};
}

/// The sum of the squares in the `window` samples that end at each.
std::vector<float> moving_energy(std::span<const float> signal, std::size_t window) {
  std::vector<float> energy(signal.size());
  const auto square = [&](std::size_t i) { return double{signal[i]} * signal[i]; };
  double sum = 0;
  for (std::size_t i = 0; i < signal.size(); ++i)
    energy[i] = static_cast<float>(sum += square(i) - (i >= window ? square(i - window) : 0));
  return energy;
}

void find_nonsilent_region(const Call& call) {
  const Tensor signal = media::converted(call.input(), DType::float32);
  const std::int64_t window = std::min(call.integer("window_length"), signal.shape().elements());
  const std::vector<float> energy = moving_energy(signal.span<float>(), window);
  const double reference = call.has("reference_power")
                               ? call.number("reference_power") * real(window)
                           : energy.empty() ? 0
                                            : std::ranges::max(energy);
  const auto is_loud = [least = reference * std::pow(10, call.number("cutoff_db") / 10)](
                           float own) { return own >= least; };
  const std::int64_t first = std::ranges::find_if(energy, is_loud) - energy.begin();
  const std::int64_t end = energy.rend() - std::find_if(energy.rbegin(), energy.rend(), is_loud);
  const std::int64_t start = end == 0 ? 0 : std::max<std::int64_t>(0, first - window + 1);
  call.give(Tensor::scalar(start), 0);
  call.give(Tensor::scalar(end - start), 1);
}

Kernel bind_nonsilent_region(const Site& site) {
  require(site.number("window_length") > 0, "window_length must be positive");
  return {{{DType::int32}, {DType::int32}}, find_nonsilent_region};
}

Kernel bind_preemphasis_filter(const Site& site) {
  enum class Border : std::uint8_t { zero, clamp, reflect };
  const auto border = choose<Border>("border", site.word("border"), {"zero", "clamp", "reflect"});
  const Type& input = site.input();
  return {{{site.dtype_or(DType::float32), input.shape, input.layout}}, [=](const Call& call) {
            const Tensor floats = media::converted(call.input(), DType::float32);
            const std::span<const float> signal = floats.span<float>();
            Tensor result = floats.clone();
            if (!signal.empty()) {
              const auto weight = static_cast<float>(-call.number("preemph_coeff"));
              float* out = result.span<float>().data();
              media::kernels::add_weighted(signal.first(signal.size() - 1), weight, out + 1);
              if (border != Border::zero)
                out[0] += weight * signal[border == Border::reflect && signal.size() > 1 ? 1 : 0];
            }
            call.give(std::move(result));
          }};
}

}  // namespace

Operators audio_operators() {
  const auto two = [](const Arguments&, std::size_t) -> std::size_t { return 2; };
  return {
      {.name = "decoders.audio",
       .summary = "Decodes audio, and gives it with its rate.",
       .bind = bind_audio_decoder,
       .parameters = {number("sample_rate", 0).per_sample(), flag("downmix"), number("quality", 50),
                      output_type()},
       .count_outputs = two},
      {"audio_resample",
       "Changes the rate of audio.",
       bind_audio_resample,
       {number("in_rate").per_sample(), number("out_rate").per_sample(),
        number("scale").per_sample(), integer("out_length").per_sample(), number("quality", 50),
        output_type()}},
      {.name = "nonsilent_region",
       .summary =
           "Gives the start and the length of what lies between leading and trailing silence.",
       .bind = bind_nonsilent_region,
       .parameters = {number("cutoff_db", -60).per_sample(), number("reference_power").per_sample(),
                      integer("window_length", 2048), integer("reset_interval").tuning()},
       .count_outputs = two},
      {"preemphasis_filter",
       "Subtracts a share of the sample before from each.",
       bind_preemphasis_filter,
       {number("preemph_coeff", 0.97).per_sample(), word("border", "clamp"), output_type()}},
  };
}

}  // namespace feedline::compat::dali
