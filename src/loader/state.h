#pragma once

#include <feedline/value.h>

#include <cstdint>
#include <string>

#include "loader/order/epoch_plan.h"

namespace feedline {

/// What a checkpoint holds. Every version ever written must stay readable.
struct LoaderState {
  Place place;
  /// "sequential", "shuffled", "blocks", "chunks", "sampler" or "batch_sampler".
  std::string order;
  /// Of the epoch's plan, if the epoch has begun.
  std::string drawn_hash;
  std::int64_t world_size = 1;
  std::int64_t dataset_size = 0;
  std::string dataset_fingerprint;

  Value to_value() const;
  static LoaderState from_value(const Value& value);

  /// Throws an OptionError unless a loader that is like `own` can go on from this state.
  void check_fits(const LoaderState& own) const;
};

std::string order_name(const LoaderOptions& options);

}  // namespace feedline
