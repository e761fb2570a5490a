#pragma once

#include <feedline/step.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compat/dali/arguments.h"

namespace feedline {
class ImagePlan;
}

namespace feedline::compat::dali {

/// A node before any sample: its arguments, and the types of its inputs.
class Site : public Arguments {
 public:
  Site(const Named<Argument>& arguments, std::vector<Type> types, Tensor value)
      : Arguments(arguments), inputs(std::move(types)), constant(std::move(value)) {}

  const Type& input(std::size_t position = 0) const { return inputs[position]; }

  std::vector<Type> inputs;
  Tensor constant;
};

/// A node's work on one sample. For one thread.
class Call : public Arguments {
 public:
  Call(const Arguments& arguments, Row inputs, Row outputs, Random draws)
      : Arguments(arguments), random(draws), inputs_(inputs), outputs_(outputs) {}

  std::size_t input_count() const { return inputs_.size(); }
  /// It must be left unchanged.
  Tensor input(std::size_t position = 0) const { return inputs_[position]->view(); }
  /// The first input, which is an image or a clip with its channels last, as work to add to.
  std::shared_ptr<ImagePlan> image() const;

  /// Converts `value` to the output's type as DALI does, and stores it if it is wanted.
  void give(Tensor value, std::size_t position = 0) const;
  /// For a node with one output. Leaves the work to a later node if that can join it with its own.
  void give(std::shared_ptr<ImagePlan> image) const;
  /// For a node with one output.
  Slot& output() const { return *outputs_[0]; }

  Random random;

 private:
  Row inputs_;
  Row outputs_;
};

/// An operator that is bound to a site.
struct Kernel {
  std::vector<Type> outputs;
  /// Called from many threads at once.
  std::function<void(Call&)> run;
  /// Whether `run` calls `image`, and whether it gives one.
  bool takes_image = false;
  bool gives_image = false;
};

struct Operator {
  struct InputCount {
    std::size_t least = 1;
    std::size_t most = least;
  };

  /// One that starts with an underscore serves the Python package, and is not in `fn`.
  std::string name;
  std::string summary;
  /// Throws an OptionError if the operator cannot work there.
  std::function<Kernel(const Site&)> bind;
  Parameters parameters{};
  InputCount inputs{};
  bool is_random = false;
  /// By default, one.
  std::size_t (*count_outputs)(const Arguments&, std::size_t inputs) = nullptr;
};

using Operators = std::vector<Operator>;

/// Throws an OptionError that suggests the nearest name.
const Operator& find_operator(std::string_view name);

}  // namespace feedline::compat::dali
