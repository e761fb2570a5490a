#pragma once

#include <feedline/op.h>

#include <optional>
#include <string_view>

namespace feedline::array {

struct StoredArrayOptions {
  std::optional<Feature> feature;
};

/// Decodes the array in a field of bytes. Without a feature, the first samples decide it.
class StoredArrayOp : public Op {
 public:
  explicit StoredArrayOp(const StoredArrayOptions& options) : feature_(options.feature) {}

  Feature output(const Feature& input) const final;
  OpPtr specialized(const std::function<Dataset()>& make_input) const final;

 private:
  /// The array's type and shape. It need have no elements.
  virtual Tensor outline(std::string_view bytes) const = 0;
  /// The same op, for arrays of that feature.
  virtual OpPtr with_feature(const Feature& feature) const = 0;

  std::optional<Feature> feature_;
};

}  // namespace feedline::array
