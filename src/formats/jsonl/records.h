#pragma once

#include <functional>

#include "containers/text/lines.h"

namespace feedline::jsonl {

/// Visits the records of a text: its lines, the elements of its one array, or its objects if those
/// are spread over lines. It checks only what it must to find them, so that a bad one fails alone.
/// A record of more than 64 MiB is a DataError.
void for_each_record(const storage::Source& text, const std::function<void(const Line&)>& visit);

}  // namespace feedline::jsonl
