#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <string>

#include "media/image/jpeg/baseline.h"
#include "storage/cache/record_cache.h"

namespace feedline::media::jpeg {

/// The seek points of all images. An image is known by its bytes, so it may come from any
/// reader, and a changed one is a new one. Thread-safe.
class SeekIndex {
 public:
  struct Entry {
    std::uint64_t key = 0;
    SeekPoints points;
  };

  /// It lives in `folder`, within the bounds that the settings give.
  SeekIndex(const std::string& folder, const Options& settings);

  /// What is known of the image in `file`. One that would gain nothing has room for no points.
  Entry find(Bytes file, const Baseline& image) const;
  void store(Entry& entry) const { records_.put(entry.key, entry.points.bytes()); }

 private:
  storage::RecordCache records_;
};

}  // namespace feedline::media::jpeg
