#pragma once

#include <feedline/shape.h>

#include <array>
#include <cstdint>

namespace feedline::media {

/// The shape of a result, by NumPy's rule. Extents may be variable. Throws a DataError if the two
/// do not fit together.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// A walk in C order over an array of `shape`, and over two others that are broadcast to it.
class BroadcastWalk {
 public:
  /// A stretch of neighbours in the whole array.
  struct Run {
    std::int64_t at;
    std::int64_t count;
    /// Where each of the others starts, and whether it moves along or repeats one element.
    std::array<std::int64_t, 2> start;
    std::array<bool, 2> moves;
  };

  BroadcastWalk(const Shape& shape, const Shape& a, const Shape& b);

  template <class Visit>
  void for_each_run(const Visit& visit) const {
    const std::size_t last = extents_.rank() - 1;
    Run run{0, extents_[last], {0, 0}, {steps_[0][last] != 0, steps_[1][last] != 0}};
    std::array<std::int64_t, Shape::kMaxRank> position{};
    for (const std::int64_t total = extents_.elements(); run.at < total; run.at += run.count) {
      visit(run);
      for (std::size_t axis = last; axis-- > 0;) {
        const bool wraps = ++position[axis] == extents_[axis];
        const std::int64_t moved = wraps ? 1 - extents_[axis] : 1;
        run.start[0] += moved * steps_[0][axis];
        run.start[1] += moved * steps_[1][axis];
        if (!wraps) break;
        position[axis] = 0;
      }
    }
  }

 private:
  /// Neighbouring axes that are walked alike are merged.
  Shape extents_;
  std::array<Shape, 2> steps_;
};

}  // namespace feedline::media
