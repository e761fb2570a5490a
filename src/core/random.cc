#include <feedline/random.h>

#include <cmath>
#include <numbers>

#include "core/hash.h"

namespace feedline {

Random Random::fork_named(std::string_view label) const { return fork(Hash().add(label).value()); }

std::int64_t Random::below(std::int64_t bound) {
  // The bias of scaling 64 bits is far below anything that a run could show.
  __extension__ using Product = unsigned __int128;
  return static_cast<std::int64_t>((Product{bits()} * static_cast<std::uint64_t>(bound)) >> 64);
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

}  // namespace feedline
