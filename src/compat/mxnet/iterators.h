#pragma once

#include <feedline/dataset.h>

#include <cstdint>
#include <initializer_list>

#include "compat/mxnet/parameters.h"

namespace feedline::compat::mxnet {

enum class Order : std::uint8_t { stored, shuffled_once, shuffled_each_epoch };

/// What an iterator goes through.
struct Samples {
  /// The part's fields data and label. Without a field id, a sample's index is its number.
  Dataset dataset;
  Order order = Order::stored;
  /// A sparse field's columns.
  Named<std::int64_t> widths{};
};

struct Iterator {
  const char* name;
  const char* description;
  ParameterTable parameters;
  Samples (*open)(const Parameters& parameters);
};

Iterator csv_iterator();
Iterator libsvm_iterator();
Iterator mnist_iterator();
Iterator image_iterator();
Iterator uint8_image_iterator();
Iterator detection_iterator();

// Parameters that several iterators have. One without round_batch drops a short last batch.
ParameterTable batch_parameters();
ParameterTable prefetch_parameters();
ParameterTable part_parameters();

/// The first of `supported` is the default.
DType chosen_dtype(const Parameters& parameters, std::initializer_list<DType> supported);

/// The samples [begin, end) that num_parts and part_index pick.
struct Part {
  std::int64_t begin;
  std::int64_t end;

  Dataset of(const Dataset& dataset) const { return dataset.slice(begin, end); }
};

/// Lengths differ by one at most.
Part even_part(const Parameters& parameters, const Dataset& dataset);
/// All are equally long but the last.
Part part_by_count(const Parameters& parameters, const Dataset& dataset);
enum class Cut : std::uint8_t { records, lines };
/// Of equally many bytes. `dataset` comes straight from a reader of indexed shards.
Part part_by_bytes(const Parameters& parameters, const Dataset& dataset, Cut cut);

}  // namespace feedline::compat::mxnet
