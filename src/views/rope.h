#pragma once

#include <feedline/dataset.h>

#include <cstdint>

// A rope is a balanced tree over stretches of datasets. Joining and cutting share all but a few of
// its nodes, so a concat that is built or edited in a loop stays shallow. Ropes have no fingerprint
// or metadata of their own.

namespace feedline::rope {

/// A rope of one stretch.
Dataset whole(const Dataset& dataset);

Dataset join(const Dataset& left, const Dataset& right);

/// The samples [begin, end).
Dataset cut(const Dataset& rope, std::int64_t begin, std::int64_t end);

}  // namespace feedline::rope
