#include "formats/zarr/metadata.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "containers/array/npy.h"
#include "core/text.h"
#include "formats/zarr/document.h"
#include "formats/zarr/fill_value.h"

namespace feedline::zarr {
namespace {

using arrays::Padding;
using storage::Codec;

const Value& required(const Value& document, std::initializer_list<std::string_view> names) {
  const Value& part = part_of(document, names);
  require(!part.is_null(), "it lacks '{}'", *std::prev(names.end()));
  return part;
}

Shape shape_in(const Value& list) {
  Shape shape;
  for (const Value& extent : list.list()) shape.push_back(extent.integer());
  return shape;
}

char separator_in(const Value& value, char otherwise) {
  if (value.is_null()) return otherwise;
  require(value == "." || value == "/", "the separator of its keys is neither . nor /");
  return value.string()[0];
}

/// A codec, a type or another of version 3's extensions, or one of version 2's codecs.
struct Extension {
  static Extension of_version_2(const Value& value) {
    return {required(value, {"id"}).string(), value};
  }
  static Extension of_version_3(const Value& value) {
    if (value.is<std::string>()) return {value.string(), {}};
    return {required(value, {"name"}).string(), part_of(value, {"configuration"})};
  }

  const Value& operator[](std::string_view setting) const { return part_of(settings, {setting}); }

  std::string name;
  Value settings;
};

[[noreturn]] void refuse(std::string_view kind, std::string_view name) {
  if (name.ends_with("pickle")) fail<DataError>("it holds pickled objects, which are never loaded");
  fail<DataError>("the {} '{:.80}' is not supported{}", kind, name,
                  name == "sharding_indexed" ? " beside other codecs, or within a shard" : "");
}

media::StoredArray numbers_of(const Extension& codec) {
  media::StoredArray numbers;
  media::parse_numpy_type(required(codec.settings, {"dtype"}).string(), numbers);
  if (!codec["astype"].is_null() && codec["astype"] != codec["dtype"])
    refuse("codec", codec.name + " with astype");
  return numbers;
}

/// For the codecs that turn bytes into bytes.
void add_filter(const Extension& codec, arrays::FilterChain& filters) {
  std::string_view name = codec.name;
  if (name.starts_with("numcodecs.")) name.remove_prefix(name.find('.') + 1);
  const bool sum_is_last = codec["location"].is_null() || codec["location"] == "end";
  if (name == "blosc") return filters.push_back(arrays::blosc_filter());
  if (name == "zstd") return filters.push_back(arrays::stream_filter(Codec::zstd));
  if (name == "gzip") return filters.push_back(arrays::stream_filter(Codec::gzip));
  if (name == "zlib") return filters.push_back(arrays::stream_filter(Codec::zlib));
  if (name == "lz4") return filters.push_back(arrays::sized_lz4_filter());
  if (name == "crc32c" && sum_is_last) return filters.push_back(arrays::crc32c_filter());
  if (name == "fletcher32") return filters.push_back(arrays::fletcher32_filter());
  if (name == "delta") return filters.push_back(arrays::delta_filter(numbers_of(codec)));
  if (name == "shuffle") {
    const std::int64_t bytes = codec["elementsize"].is_null() ? 4 : codec["elementsize"].integer();
    return filters.push_back(arrays::shuffle_filter(std::max<std::int64_t>(bytes, 1)));
  }
  // These two only round before the bytes are stored.
  if (name == "quantize") return static_cast<void>(numbers_of(codec));
  if (name != "bitround") refuse("codec", codec.name);
}

/// Returns whether `name` is a codec of strings.
bool take_string_codec(std::string_view name, ArrayMetadata& array) {
  if (name != "vlen-utf8" && name != "vlen-bytes") return false;
  array.string_type = name == "vlen-utf8" ? DType::text : DType::uint8;
  return true;
}

void set_padded(Padding padding, std::int64_t bytes, ArrayMetadata& array) {
  require(bytes > 0 && bytes <= INT32_MAX, "its strings have {} bytes", bytes);
  array.padding = padding;
  array.padded_bytes = bytes;
}

void parse_numpy_type(const Value& description, ArrayMetadata& array) {
  if (!description.is<std::string>()) refuse("structured type", to_json(description));
  const std::string_view type = description.string();
  if (const auto length =
          type.size() > 2 ? parse_number<std::int32_t>(type.substr(2)) : std::nullopt) {
    if (type[1] == 'S') return set_padded(Padding::zeros, *length, array);
    if (type[1] == 'U')
      return set_padded(type[0] == '>' ? Padding::utf32_big : Padding::utf32_little,
                        std::int64_t{4} * *length, array);
  }
  if (type == "|O" && array.string_type) return;
  require(!array.string_type, "strings of any length cannot be of the type {:.40}", type);
  media::StoredArray numbers;
  media::parse_numpy_type(type, numbers);
  array.format.dtype = numbers.dtype;
  array.format.big_endian = numbers.big_endian;
}

void parse_data_type(const Extension& type, ArrayMetadata& array) {
  const std::string& name = type.name;
  const bool is_string =
      name == "string" || name == "bytes" || name.starts_with("variable_length_");
  require(is_string == array.string_type.has_value(), "its codecs do not fit the type {:.40}",
          name);
  if (is_string) return;
  if (name == "fixed_length_utf32" || name == "null_terminated_bytes") {
    const Padding wide = array.format.big_endian ? Padding::utf32_big : Padding::utf32_little;
    return set_padded(name.ends_with("32") ? wide : Padding::zeros,
                      required(type.settings, {"length_bytes"}).integer(), array);
  }
  for (auto dtype = DType::boolean; dtype <= DType::complex128;
       dtype = static_cast<DType>(static_cast<int>(dtype) + 1)) {
    array.format.dtype = dtype;
    if (name == to_string(dtype)) return;
  }
  refuse("data type", name);
}

void transpose(const Shape& order, arrays::ChunkFormat& format) {
  Shape axes = format.shape;
  std::iota(&axes[0], &axes[0] + axes.rank(), 0);
  require(std::ranges::is_permutation(order, axes),
          "its transposition does not name each axis once");
  format.axis_order = format.axis_order.rank() > 0 ? arrays::pick(format.axis_order, order) : order;
}

bool is_big_endian(const Extension& codec) {
  const Value& order = codec["endian"];
  require(order.is_null() || order == "little" || order == "big", "its byte order is unknown");
  return order == "big";
}

void parse_codecs(const Value& list, ArrayMetadata& array) {
  bool has_bytes = false;
  for (const Value& item : list.list()) {
    const Extension codec = Extension::of_version_3(item);
    if (!has_bytes && codec.name == "transpose") {
      transpose(shape_in(required(codec.settings, {"order"})), array.format);
    } else if (!has_bytes && (codec.name == "bytes" || take_string_codec(codec.name, array))) {
      has_bytes = true;
      array.format.big_endian = is_big_endian(codec);
      const bool is_rearranged = array.format.big_endian || array.format.axis_order.rank() > 0;
      if (is_rearranged && !array.format.filters.empty())
        refuse("codec", "numcodecs.delta beside another order of axes or bytes");
    } else {
      add_filter(codec, array.format.filters);
    }
  }
  require(has_bytes, "it lacks the codec 'bytes'");
}

void parse_sharding(const Extension& codec, ArrayMetadata& array) {
  arrays::ChunkFormat& format = array.format;
  const Shape shard =
      std::exchange(format.chunk_shape, shape_in(required(codec.settings, {"chunk_shape"})));
  format.check(1);
  require(shard.rank() == format.shape.rank(), "its shards have another rank than it has");
  Sharding sharding{shard};
  for (std::size_t axis = 0; axis < shard.rank(); ++axis) {
    require(shard[axis] > 0 && shard[axis] % format.chunk_shape[axis] == 0,
            "chunks of {} do not fill shards of {}", to_string(format.chunk_shape),
            to_string(shard));
    sharding.chunks[axis] /= format.chunk_shape[axis];
  }
  parse_codecs(required(codec.settings, {"codecs"}), array);

  ArrayMetadata index;
  parse_codecs(required(codec.settings, {"index_codecs"}), index);
  require(index.format.filters.encoded_size(0).has_value(),
          "the index of its shards has no fixed size");
  sharding.index_filters = index.format.filters;
  sharding.is_index_big_endian = index.format.big_endian;
  const Value& place = codec["index_location"];
  require(place.is_null() || place == "start" || place == "end", "its index_location is unknown");
  sharding.is_index_first = place == "start";
  array.sharding = std::move(sharding);
}

void refuse_extensions(const Value& document) {
  static constexpr auto kKnown = std::to_array<std::string_view>(
      {"zarr_format", "node_type", "shape", "data_type", "chunk_grid", "chunk_key_encoding",
       "fill_value", "codecs", "attributes", "dimension_names", "storage_transformers"});
  for (const auto& [name, value] : document.map()) {
    if (std::ranges::count(kKnown, name) == 0 && part_of(value, {"must_understand"}) != false)
      refuse("extension", name);
  }
  const Value& transformers = part_of(document, {"storage_transformers"});
  if (!transformers.is_null() && !transformers.list().empty())
    refuse("storage transformer", Extension::of_version_3(transformers.list()[0]).name);
}

void parse_fill(const Value& fill, ArrayMetadata& array) {
  const bool is_empty = fill.is_null() || fill == "" || fill == 0;
  if (!array.string_type && !array.padding) {
    array.format.fill =
        with_context("fill_value", [&] { return fill_element(fill, array.format.dtype); });
  } else if (!is_empty && array.string_type == DType::text) {
    array.string_fill = fill.string();
  } else if (!is_empty) {
    refuse("fill value for such strings", to_json(fill));
  }
}

}  // namespace

ArrayMetadata parse_version_2(const Value& document) {
  require(required(document, {"zarr_format"}) == 2, "its zarr_format is not 2");
  ArrayMetadata array;
  arrays::ChunkFormat& format = array.format;
  format.shape = shape_in(required(document, {"shape"}));
  format.chunk_shape = shape_in(required(document, {"chunks"}));
  array.key_separator = separator_in(part_of(document, {"dimension_separator"}), '.');

  const Value& order = required(document, {"order"});
  require(order == "C" || order == "F", "its order is neither C nor F");
  for (std::size_t axis = format.shape.rank(); order == "F" && axis-- > 0;)
    format.axis_order.push_back(static_cast<std::int64_t>(axis));

  const Value& filters = part_of(document, {"filters"});
  Value::List codecs = filters.is_null() ? Value::List() : filters.list();
  if (const Value& last = part_of(document, {"compressor"}); !last.is_null())
    codecs.push_back(last);
  for (const Value& item : codecs) {
    const Extension codec = Extension::of_version_2(item);
    if (&item != codecs.data() || !take_string_codec(codec.name, array))
      add_filter(codec, format.filters);
  }
  parse_numpy_type(required(document, {"dtype"}), array);
  parse_fill(part_of(document, {"fill_value"}), array);
  return array;
}

ArrayMetadata parse_version_3(const Value& document) {
  refuse_extensions(document);
  ArrayMetadata array;
  array.format.shape = shape_in(required(document, {"shape"}));
  const Extension grid = Extension::of_version_3(required(document, {"chunk_grid"}));
  if (grid.name != "regular") refuse("chunk grid", grid.name);
  array.format.chunk_shape = shape_in(required(grid.settings, {"chunk_shape"}));

  const Extension keys = Extension::of_version_3(required(document, {"chunk_key_encoding"}));
  if (keys.name != "default" && keys.name != "v2") refuse("key encoding", keys.name);
  array.key_prefix = keys.name == "v2" ? "" : "c";
  array.key_separator = separator_in(keys["separator"], keys.name == "v2" ? '.' : '/');

  const Value& codecs = required(document, {"codecs"});
  const bool is_sharded = codecs.list().size() == 1 &&
                          Extension::of_version_3(codecs.list()[0]).name == "sharding_indexed";
  is_sharded ? parse_sharding(Extension::of_version_3(codecs.list()[0]), array)
             : parse_codecs(codecs, array);
  parse_data_type(Extension::of_version_3(required(document, {"data_type"})), array);
  parse_fill(part_of(document, {"fill_value"}), array);
  return array;
}

}  // namespace feedline::zarr
