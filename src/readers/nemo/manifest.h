#pragma once

#include <optional>
#include <string>
#include <vector>

#include "readers/lines.h"

namespace feedline {

/// One line of a NeMo manifest. Times are in seconds.
struct Utterance {
  std::string path;
  double offset = 0;
  std::optional<double> duration;
  std::string text;
};

/// The lines of several manifests, as records without fields. A bad line fails when it is read.
class Manifests final : public ShardedReader {
 public:
  /// `options` are the `nemo_asr` reader's, which the content hash covers.
  Manifests(const std::vector<std::string>& paths, Options options);

  void read(std::int64_t /*index*/, const Context& /*context*/, Row /*row*/) const override {}

  Utterance utterance(std::int64_t index) const;
  /// Without reading the line. None if it states none, or is bad.
  std::optional<double> duration(std::int64_t index) const;
  /// The manifest that has the line.
  const std::string& file(std::int64_t index) const { return path(find(index).shard); }
};

bool looks_like_manifest(std::string_view head);

}  // namespace feedline
