#include <algorithm>
#include <numeric>

#include "compat/mxnet/iterators.h"
#include "storage/blob.h"
#include "storage/prefetch/read_plan.h"

namespace feedline::compat::mxnet {
namespace {

/// `start(k, n)` is the first sample of part k of n.
template <class Start>
Part pick(const Parameters& parameters, const Start& start) {
  const std::int64_t count = parameters.integer("num_parts", 1, INT32_MAX);
  const std::int64_t index = parameters.integer("part_index", 0, static_cast<int>(count - 1));
  return {start(index, count), start(index + 1, count)};
}

std::int64_t divide_up(std::int64_t total, std::int64_t count) {
  return (total + count - 1) / count;
}

ReadPlan::Stretch bytes_of(const Dataset& dataset, std::int64_t index) {
  ReadPlan plan;
  dataset.reader()->plan_reads(index, 0, plan);
  plan.look_up_rows();
  return plan.stretches().front();
}

/// The first sample of `part` of which `holds` is false.
template <class Predicate>
std::int64_t first_without(Part part, const Predicate& holds) {
  while (part.begin < part.end) {
    const std::int64_t middle = std::midpoint(part.begin, part.end);
    part = holds(middle) ? Part{middle + 1, part.end} : Part{part.begin, middle};
  }
  return part.begin;
}

struct File {
  Part samples;
  std::int64_t bytes;
};

std::vector<File> files_of(const Dataset& dataset) {
  std::vector<File> files;
  for (std::int64_t begin = 0; begin < dataset.size(); begin = files.back().samples.end) {
    const storage::Blob* blob = bytes_of(dataset, begin).blob;
    const auto is_here = [&](std::int64_t index) { return bytes_of(dataset, index).blob == blob; };
    files.push_back({{begin, first_without({begin, dataset.size()}, is_here)}, blob->size()});
  }
  return files;
}

/// The samples before a cut, which counts bytes through all files.
std::int64_t samples_before(const Dataset& dataset, const std::vector<File>& files,
                            std::int64_t offset, Cut cut) {
  for (const File& file : files) {
    if (offset < file.bytes) {
      // A cut inside a text moves on past the next line ending, even from a line's start.
      if (cut == Cut::lines && offset > 0) ++offset;
      return first_without(file.samples, [&](std::int64_t index) {
        return bytes_of(dataset, index).offset < offset;
      });
    }
    offset -= file.bytes;
  }
  return dataset.size();
}

}  // namespace

ParameterTable part_parameters() {
  return {{"num_parts", Parameter::kInteger, "1", "Cut the data into this many parts."},
          {"part_index", Parameter::kInteger, "0", "The part to read."}};
}

Part even_part(const Parameters& parameters, const Dataset& dataset) {
  return pick(parameters, [&](std::int64_t k, std::int64_t n) {
    return (dataset.size() / n * k) + (dataset.size() % n * k / n);
  });
}

Part part_by_count(const Parameters& parameters, const Dataset& dataset) {
  return pick(parameters, [&](std::int64_t k, std::int64_t n) {
    return std::min(k * divide_up(dataset.size(), n), dataset.size());
  });
}

Part part_by_bytes(const Parameters& parameters, const Dataset& dataset, Cut cut) {
  if (parameters.integer("num_parts") == 1) return even_part(parameters, dataset);
  const std::vector<File> files = files_of(dataset);
  std::int64_t total = 0;
  for (const File& file : files) total += file.bytes;
  const std::int64_t alignment = cut == Cut::records ? 4 : 1;
  return pick(parameters, [&](std::int64_t k, std::int64_t n) {
    const std::int64_t step = divide_up(divide_up(total, n), alignment) * alignment;
    return samples_before(dataset, files, k * step, cut);
  });
}

}  // namespace feedline::compat::mxnet
