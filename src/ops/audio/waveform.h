#pragma once

#include <feedline/slot.h>

#include <cstdint>
#include <string_view>

#include "media/audio/short_time.h"

// What the ops that take decoded audio share. The checks throw an OptionError.

namespace feedline::audio {

/// Decoded audio, with time as its first axis.
void require_waveform(const Feature& input);
/// The same, with no axis for channels.
void require_mono(const Feature& input);
void check_length(std::string_view name, std::int64_t samples);

/// `input` with this many samples, which may be kVariable.
Feature with_length(const Feature& input, std::int64_t samples);
/// Writes `count` samples from `first` on, and silence where there are none.
void write_stretch(const Tensor& input, std::int64_t first, std::int64_t count, Slot& output);

/// What `step` makes of `input`: float32 with `bands` for each of the frames.
Feature spectrogram_of(const Feature& input, const media::FrameGrid& grid, std::int64_t bands,
                       std::size_t time_axis, std::string_view step);

}  // namespace feedline::audio
