#pragma once

#include <feedline/schema.h>
#include <feedline/slot.h>

#include <cstdint>
#include <functional>

#include "core/features.h"

namespace feedline {

/// Builds a schema from samples: extents on which they all agree are fixed.
class SchemaInference {
 public:
  static constexpr std::int64_t kSamples = 100;

  /// The fields in `declared` are taken as they are.
  explicit SchemaInference(Schema declared) : declared_(std::move(declared)) {}

  /// Calls `observe_sample` with the first indices below `size`. A DataError leaves its sample
  /// out, to be raised or skipped when the sample is read.
  static void probe(std::int64_t size, const std::function<void(std::int64_t)>& observe_sample);

  void observe(const Sample& sample);
  Schema result() const;

 private:
  Schema declared_;
  Schema seen_;
};

/// Writes a sample whose fields go by name into `row`, with defaults for those it lacks.
void write_sample(const Sample& sample, const Schema& schema, Row row);

}  // namespace feedline
