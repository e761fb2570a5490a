#pragma once

#include <feedline/op.h>

#include <cstddef>
#include <string>
#include <vector>

namespace feedline {

/// Ops that follow one another, with the features between them.
class Chain {
 public:
  struct Link {
    /// One of the ops, or several that were fused.
    OpPtr op;
    /// How many of the ops are done after it.
    std::size_t end;
    Feature input;
    Feature output;
  };

  /// Throws an OptionError if an op cannot take what the one before it gives.
  Chain(Feature input, const Ops& ops);

  const std::vector<Link>& links() const { return links_; }
  const Feature& output() const { return links_.back().output; }
  Motion motion() const { return motion_; }

 private:
  std::vector<Link> links_;
  Motion motion_;
};

bool any_random(const Ops& ops);
bool any_reads_boxes(const Ops& ops);
bool any_uses_sample_rate(const Ops& ops);
std::string describe(const Ops& ops);

}  // namespace feedline
