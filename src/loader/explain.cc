#include "loader/explain.h"

#include <feedline/cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace feedline {
namespace {

std::string order_of(const LoaderOptions& options) {
  if (options.batch_sampler) return "order from a batch sampler";
  if (options.sampler) return "order from a sampler";
  if (options.shuffle == Shuffle::blocks) return "shuffled in blocks";
  if (options.shuffle == Shuffle::chunks) return "shuffled in chunks";
  return options.shuffle == Shuffle::full ? "shuffled" : "in order";
}

std::string settings_line(const LoaderOptions& options) {
  std::string line = "loader: " + order_of(options);
  if (options.world_size > 1)
    line += fmt::format(", rank {} of {}", options.rank, options.world_size);
  if (options.batch_size) {
    line += fmt::format(", batches of {}", *options.batch_size);
  } else if (!options.batch_sampler) {
    line += ", one sample at a time";
  }
  const int threads = options.num_threads.value_or(1);
  return line + fmt::format(", {} thread{}, to {}\n", threads, threads == 1 ? "" : "s",
                            to_string(options.device));
}

/// Fields that are collated alike share a line, since a table may have thousands.
std::string collation_lines(const BatchSpec& spec) {
  std::vector<std::pair<std::string, std::vector<std::string_view>>> groups;
  for (std::size_t field = 0; field < spec.schema.size(); ++field) {
    const std::string how = spec.collators[field]->describe();
    auto group =
        std::ranges::find_if(groups, [&](const auto& other) { return other.first == how; });
    if (group == groups.end()) group = groups.insert(group, {how, {}});
    group->second.push_back(spec.schema.at(field).name);
  }
  std::string lines;
  for (const auto& [how, fields] : groups)
    lines += fmt::format("collate {}: {}\n", fmt::join(fields, ", "), how);
  return lines;
}

}  // namespace

std::string explain_loader(const LoaderOptions& options, const BatchSpec& spec) {
  return settings_line(options) + collation_lines(spec) + spec.batch_ops.explain() +
         spec.dataset.explain();
}

}  // namespace feedline
