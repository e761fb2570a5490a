#include "media/array/components.h"

#include <algorithm>

#include "core/strided.h"
#include "media/array/convert.h"

namespace feedline::media {
namespace {

/// Equal neighbours along the last axis. Those of one component form a tree.
struct LabelRun {
  std::int64_t label;
  std::int64_t begin;
  std::int64_t end;
  std::size_t parent;
};

class LabelRuns {
 public:
  template <class T>
  void add_row(std::span<const T> row, std::int64_t background) {
    for (auto begin = row.begin(); begin != row.end();) {
      const auto end =
          std::find_if(begin, row.end(), [label = *begin](T own) { return own != label; });
      if (*begin != background)
        runs_.push_back({*begin, begin - row.begin(), end - row.begin(), runs_.size()});
      begin = end;
    }
    row_starts_.push_back(runs_.size());
  }

  /// Unites the runs of two neighbouring rows where they touch.
  void connect(std::int64_t first_row, std::int64_t second_row) {
    std::size_t a = row_starts_[first_row];
    std::size_t b = row_starts_[second_row];
    while (a < row_starts_[first_row + 1] && b < row_starts_[second_row + 1]) {
      if (runs_[a].label == runs_[b].label && runs_[a].begin < runs_[b].end &&
          runs_[b].begin < runs_[a].end) {
        const std::size_t one = root(a);
        const std::size_t other = root(b);
        runs_[std::max(one, other)].parent = std::min(one, other);
      }
      ++(runs_[a].end < runs_[b].end ? a : b);
    }
  }

  /// `rows` is the array's shape without its last axis.
  std::vector<Component> components(const Shape& rows) {
    const Shape strides = dense_strides(rows, 1);
    std::vector<Component> all;
    std::vector<std::size_t> component_of(runs_.size());
    for (std::int64_t row = 0; row < rows.elements(); ++row) {
      for (std::size_t i = row_starts_[row]; i < row_starts_[row + 1]; ++i) {
        Window own;
        for (std::size_t axis = 0; axis < rows.rank(); ++axis) {
          own.start.push_back(row / strides[axis] % rows[axis]);
          own.size.push_back(1);
        }
        own.start.push_back(runs_[i].begin);
        own.size.push_back(runs_[i].end - runs_[i].begin);
        if (root(i) == i) {
          component_of[i] = all.size();
          all.push_back({runs_[i].label, own});
        }
        extend(all[component_of[root(i)]].bounds, own);
      }
    }
    return all;
  }

 private:
  static void extend(Window& bounds, const Window& other) {
    for (std::size_t axis = 0; axis < bounds.start.rank(); ++axis) {
      const std::int64_t end =
          std::max(bounds.start[axis] + bounds.size[axis], other.start[axis] + other.size[axis]);
      bounds.start[axis] = std::min(bounds.start[axis], other.start[axis]);
      bounds.size[axis] = end - bounds.start[axis];
    }
  }

  /// The first run of the component.
  std::size_t root(std::size_t run) {
    while (runs_[run].parent != run) run = runs_[run].parent = runs_[runs_[run].parent].parent;
    return run;
  }

  std::vector<LabelRun> runs_;
  std::vector<std::size_t> row_starts_ = {0};
};

}  // namespace

std::vector<Component> connected_components(const Tensor& labels, std::int64_t background) {
  const Shape& shape = labels.shape();
  if (shape.elements() == 0) return {};
  const Shape rows(std::span(shape.begin(), shape.rank() - 1));
  const Shape strides = dense_strides(rows, 1);
  const Tensor matrix = labels.reshaped({rows.elements(), shape[rows.rank()]});

  LabelRuns runs;
  for (std::int64_t row = 0; row < rows.elements(); ++row) {
    if (labels.dtype() == DType::uint8) {
      runs.add_row<std::uint8_t>(matrix.row(row).span<std::uint8_t>(), background);
    } else {
      runs.add_row<std::int64_t>(converted(matrix.row(row), DType::int64).span<std::int64_t>(),
                                 background);
    }
    for (std::size_t axis = 0; axis < rows.rank(); ++axis) {
      if (row / strides[axis] % rows[axis] > 0) runs.connect(row - strides[axis], row);
    }
  }
  return runs.components(rows);
}

}  // namespace feedline::media
