#include <feedline/op_registry.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "ops/branching.h"

namespace feedline {
namespace {

struct RandomChoiceOptions {
  std::vector<Ops> branches;
  std::vector<double> p;
};

class RandomChoice final : public BranchingOp {
 public:
  explicit RandomChoice(const RandomChoiceOptions& options)
      : BranchingOp(options.branches),
        sums_(options.p.empty() ? std::vector(options.branches.size(), 1.0) : options.p) {
    require(!options.branches.empty(), "random_choice needs at least one branch");
    require(sums_.size() == options.branches.size(), "p has {} values for {} branches",
            sums_.size(), options.branches.size());
    const bool are_positive = std::ranges::all_of(sums_, [](double weight) { return weight >= 0; });
    std::partial_sum(sums_.begin(), sums_.end(), sums_.begin());
    require(are_positive && std::isnormal(sums_.back()),
            "p must not be negative, and must have a positive sum");
  }

  std::size_t choose(Random random) const override {
    // In (0, sum], so that a weight of zero is never found.
    return std::ranges::lower_bound(sums_, (1 - random.uniform()) * sums_.back()) - sums_.begin();
  }

 private:
  std::vector<double> sums_;
};

}  // namespace

namespace general {

OpDefinition random_choice_op() {
  using O = RandomChoiceOptions;
  return {
      .name = "random_choice",
      .summary = "Applies one of several ops, or lists of ops, at random.",
      .options = {{"branches", &O::branches, kRequired,
                   "Each is an op or a list, which may be empty. All must give the same type "
                   "and axes."},
                  {"p", &O::p, Value(), "A weight for each branch. By default they are equal."}},
      .factory = constructor<RandomChoice, O>()};
}

}  // namespace general

OpPtr random_choice(std::vector<Ops> branches, std::vector<double> p) {
  return general::random_choice_op().create_from(
      RandomChoiceOptions{std::move(branches), std::move(p)});
}

}  // namespace feedline
