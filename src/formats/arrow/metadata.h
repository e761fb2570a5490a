#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "containers/table/type.h"
#include "formats/arrow/flatbuffer.h"

namespace feedline::arrow {

/// Which buffers an array has, after that of its validity.
enum class ArrayLayout : std::uint8_t {
  null,  ///< None at all.
  bits,
  fixed,
  decimal,
  offsets,
  views,
  list,
  list_view,
  fixed_list,
  record,
  dictionary,
  run_ends,      ///< None at all.
  sparse_union,  ///< No validity, as for the next.
  dense_union,
  unknown
};

/// One array of a batch.
struct ArrayField {
  ArrayLayout layout = ArrayLayout::unknown;
  /// The bytes of a value, an offset or an index, or the length of a fixed list.
  std::int64_t width = 0;
  /// Of a dictionary's indices.
  bool is_signed = true;
  std::int64_t scale = 0;
  /// The fields of a batch are in depth-first order. This is one past its last descendant.
  std::size_t end = 0;
  /// Of a dictionary: its number in the file, and the type of its values.
  std::int64_t dictionary_id = 0;
  std::size_t dictionary = 0;
};

/// The arrays of one kind of batch. Each type's `id` is the position of its field, except that the
/// values of a dictionary have their own.
struct BatchSchema {
  std::vector<ArrayField> fields;
  /// Of a dictionary.
  table::Type values{};
};

struct ArrowSchema {
  table::Type type;
  /// That of the record batches, and then those of the dictionaries.
  std::vector<BatchSchema> batches;
  std::string hub_features;
};

/// The kinds of a message's header.
enum class Header : std::uint8_t { none, schema, dictionary_batch, record_batch };

ArrowSchema parse_schema(const FlatTable& schema);
/// For a whole message with its prefix, as Parquet files hold one.
ArrowSchema parse_schema_message(std::string_view message);

}  // namespace feedline::arrow
