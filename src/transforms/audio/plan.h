#pragma once

#include <feedline/dataset.h>

#include <optional>
#include <string_view>

// An op sees only a tensor. These two tell `resample` the rate where it differs between samples.

namespace feedline::audio {

/// `ops`, with each decode that is followed by a resample made one op.
Ops fuse(Ops ops);

/// `dataset.map(...)`, if one of `ops` resamples the sound that the field `sample_rate` describes.
std::optional<Dataset> map_with_rate_field(const Dataset& dataset, std::string_view field,
                                           const Ops& ops, const MapOptions& options);

}  // namespace feedline::audio
