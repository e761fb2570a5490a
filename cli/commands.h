#pragma once

#include <feedline/dataset.h>
#include <feedline/inspect.h>
#include <feedline/value.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// A command makes a report, which is printed as JSON or by its own `print` function.

namespace feedline::cli {

Value::Map info(const std::string& format, const Dataset& dataset);
void print_info(const Value::Map& report);

void print_check(const Value::Map& report);

/// An empty `output` stands for a new file outside the dataset, which was opened at `paths`.
Value::Map show(const Dataset& dataset, const std::vector<std::string>& paths,
                const ShowOptions& options, std::string output);
void print_show(const Value::Map& report);

/// As an error would show it: without secrets, and with control characters spelled out.
std::string printable(std::string text);

Value::Map cache(bool clear);
void print_cache(const Value::Map& report);

/// For a dataset that has been opened, and thereby indexed.
Value::Map index(const std::string& format, const Dataset& dataset);
void print_index(const Value::Map& report);

struct BenchOptions {
  /// "train", "val" or "raw"; by default "train" if there are encoded images.
  std::string pipeline;
  std::int64_t batch_size = 64;
  int size = 224;
  double seconds = 5;
  std::optional<int> threads;
  bool skip_bad = false;
};

Value::Map bench(const Dataset& dataset, const BenchOptions& options);
void print_bench(const Value::Map& report);

}  // namespace feedline::cli
