#pragma once

#include <optional>
#include <string>
#include <vector>

#include "containers/text/lines.h"

namespace feedline {

/// One line of a NeMo manifest. Times are in seconds.
struct Utterance {
  std::string path;
  double offset = 0;
  std::optional<double> duration;
  std::optional<std::string> text;
  bool names_text_file = false;
  /// Those that `channel_selector` picks. Empty for all.
  std::vector<std::int64_t> channels;
  /// Whether it asks for their mean.
  bool averages = false;
};

/// The lines of several manifests, as records without fields. A bad line fails when it is read.
class Manifests final : public ShardedReader {
 public:
  /// The content hash covers the request's options.
  explicit Manifests(const OpenRequest& request);

  void read(std::int64_t /*index*/, const Context& /*context*/, Row /*row*/) const override {}

  Utterance utterance(std::int64_t index) const;
  /// Without reading the line. None if it states none, or is bad.
  std::optional<double> duration(std::int64_t index) const;
  /// Whether any line has a text.
  bool have_text() const;

  std::size_t count() const { return shard_count(); }
  /// Which of the manifests has the line.
  std::size_t manifest_of(std::int64_t index) const { return find(index).shard; }
  const std::string& file(std::size_t manifest) const { return path(manifest); }
  /// The paths in a few of a manifest's lines, from all over it.
  std::vector<std::string> some_paths(std::size_t manifest) const;

 private:
  const LineShard& lines(std::size_t manifest) const {
    return static_cast<const LineShard&>(shard(manifest));
  }
};

bool looks_like_manifest(std::string_view head);

}  // namespace feedline
