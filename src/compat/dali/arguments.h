#pragma once

#include <feedline/compat/dali.h>
#include <feedline/slot.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/dali/parameter.h"

namespace feedline::compat::dali {

using Numbers = std::vector<double>;

/// One parameter's value in one node.
struct Argument {
  bool is_given = false;
  /// For a node, a NaN for each number that it is known to have.
  Numbers numbers{};
  std::string word{};
  /// For a node: its place among the node's argument inputs.
  std::optional<std::size_t> port{};
};

/// Returns an argument for each parameter. Throws an OptionError if the node's keywords do not fit.
Named<Argument> resolve_arguments(const Parameters& parameters, const Node& node);

/// A node's arguments, for one sample or for all. For all, a number that differs between samples is
/// NaN, so one function can compute both a sample's shape and what is known of it in advance.
class Arguments {
 public:
  /// `values` are the argument inputs of one sample, or empty. Both must outlive this.
  explicit Arguments(const Named<Argument>& all, Row values = {}) : all_(all), values_(values) {}

  /// Whether the program gave it.
  bool has(std::string_view name) const { return all_[name].is_given; }
  bool is_node(std::string_view name) const { return all_[name].port.has_value(); }

  /// A constant has one axis, unless it is a single number.
  Tensor tensor(std::string_view name) const;
  Numbers numbers(std::string_view name) const;
  /// `count` numbers, for which one may stand. Empty if there are none.
  Numbers numbers(std::string_view name, std::size_t count) const;
  double number(std::string_view name) const;
  /// As `whole` gives it.
  std::int64_t integer(std::string_view name) const;
  bool flag(std::string_view name) const { return number(name) != 0; }
  const std::string& word(std::string_view name) const { return all_[name].word; }
  /// The argument "dtype".
  DType dtype_or(DType fallback) const;

 private:
  const Named<Argument>& all_;
  Row values_;
};

/// Cuts the fraction off an extent or a position. NaN gives `kVariable`, and a number beyond any
/// array's size a DataError.
std::int64_t whole(double value);

/// The inverse: NaN for `kVariable`.
double real(std::int64_t extent);

Shape shape_from(const Numbers& extents);

}  // namespace feedline::compat::dali
