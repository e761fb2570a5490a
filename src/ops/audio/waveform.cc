#include "ops/audio/waveform.h"

#include <algorithm>

#include "core/error.h"
#include "core/features.h"
#include "media/audio/samples.h"

namespace feedline::audio {

void require_waveform(const Feature& input) {
  require(media::is_sample_type(input.dtype) && input.shape.rank() >= 1 && input.shape.rank() <= 2,
          "it needs decoded audio in float32, int16 or int32, with time as the first axis, not {}",
          to_string(input));
  require(input.changed_by.empty(), "after {}, the first axis is no longer time", input.changed_by);
}

void require_mono(const Feature& input) {
  require_waveform(input);
  require(input.shape.rank() == 1, "it needs one channel: decode with downmix=True");
}

void check_length(std::string_view name, std::int64_t samples) {
  require(samples > 0 && samples <= INT32_MAX, "{} must be between 1 and {}, got {}", name,
          INT32_MAX, samples);
}

Feature with_length(const Feature& input, std::int64_t samples) {
  require_waveform(input);
  Feature result = elementwise(input, input.dtype);
  result.shape[0] = samples;
  return result;
}

void write_stretch(const Tensor& input, std::int64_t first, std::int64_t count, Slot& output) {
  const Shape frame = input.shape().without_front();
  const std::span<std::byte> out = output.allocate(frame.with_front(count));
  const std::span rest = input.bytes().subspan(first * frame.elements() * item_size(input.dtype()));
  std::fill(std::copy_n(rest.begin(), std::min(rest.size(), out.size()), out.begin()), out.end(),
            std::byte{0});
}

Feature spectrogram_of(const Feature& input, const media::FrameGrid& grid, std::int64_t bands,
                       std::size_t time_axis, std::string_view step) {
  require_mono(input);
  Shape shape{bands, bands};
  shape[time_axis] = input.shape[0] == kVariable ? kVariable : grid.frames(input.shape[0]);
  Feature result = substituted(input, DType::float32, shape, step);
  result.time_axis = time_axis;
  result.changed_by = step;
  return result;
}

}  // namespace feedline::audio
