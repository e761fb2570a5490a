#pragma once

#include <feedline/dataset.h>
#include <feedline/export.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

// For bindings of other languages. In C++, `readers::function` and `Dataset::map` are shorter.

namespace feedline {

/// A user's code that makes samples. Many threads call its methods at once.
class SampleFunction {
 public:
  virtual ~SampleFunction() = default;

  /// Returns sample `index`, made from `input`, which is empty for a source. The caller copies the
  /// result's values, and drops them before it calls again on this thread.
  virtual Sample call(std::int64_t index, Sample input, Random random) const = 0;
  /// Returns whether the results depend on `random`. It is asked once, after the calls that infer
  /// the schema.
  virtual bool is_random() const = 0;
  /// Returns what `Dataset::explain` calls it.
  virtual std::string describe() const = 0;
  /// Returns what tells it from other functions, in the key of a disk cache.
  virtual std::string name() const { return describe(); }
};

/// What a source knows beside its samples. The methods are as those of a `Reader`.
class SourceFacts {
 public:
  virtual ~SourceFacts() = default;

  /// Returns none for the default.
  virtual std::optional<std::string> source(std::int64_t index) const = 0;
  virtual Metadata metadata() const = 0;
  /// Returns a text that tells datasets apart, if it has one, for the key of a disk cache.
  virtual std::optional<std::string> fingerprint() const = 0;
};

struct FunctionOptions {
  /// Fields that are not inferred.
  Schema declared{};
  /// What an earlier call with the same arguments inferred. With it, the function is not run now.
  Value inferred{};
  /// For a map of one value: the only field that the function gets. It returns only `to`, which
  /// replaces that field or is added after the others.
  std::string field{};
  std::string to{};
};

struct FunctionDataset {
  Dataset dataset;
  /// For `FunctionOptions::inferred`. Later releases take it too.
  Value inferred;
};

/// As `readers::function`. `facts` may be null. If its metadata has "classes", they name the values
/// of the field "label".
FEEDLINE_API FunctionDataset read_function(std::int64_t size,
                                           std::shared_ptr<const SampleFunction> function,
                                           std::shared_ptr<const SourceFacts> facts,
                                           const FunctionOptions& options);

/// As `Dataset::map` with a function.
FEEDLINE_API FunctionDataset map_function(const Dataset& dataset,
                                          std::shared_ptr<const SampleFunction> function,
                                          const FunctionOptions& options);

}  // namespace feedline
