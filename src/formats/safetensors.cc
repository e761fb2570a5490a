#include <algorithm>
#include <array>

#include "containers/array/contiguous.h"
#include "containers/array/tree_reader.h"
#include "containers/shard_files.h"
#include "containers/signature.h"
#include "core/bytes.h"
#include "core/error.h"
#include "formats/registry/built_in.h"

// The length of a header of JSON, that header, and the tensors' bytes without any gap.

namespace feedline {
namespace {

constexpr std::int64_t kLengthBytes = 8;
constexpr std::int64_t kLongestTensorHeader = 100'000'000;

struct TensorEntry {
  std::string name;
  std::string type;
  Shape shape;
  std::int64_t begin;
  std::int64_t end;
};

bool is_safetensors(std::string_view head) {
  return head.size() > kLengthBytes + 1 && load<std::uint64_t>(head) <= kLongestTensorHeader &&
         head[kLengthBytes] == '{' &&
         (head[kLengthBytes + 1] == '"' || head[kLengthBytes + 1] == '}');
}

DType tensor_type(std::string_view name) {
  // In the order of DType.
  static constexpr auto kNames =
      std::to_array<std::string_view>({"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64",
                                       "F16", "BF16", "F32", "F64", "C64"});
  const auto* found = std::ranges::find(kNames, name);
  if (found == kNames.end())
    fail<DataError>("its type {:.40} is not supported: choose the others with keys=", name);
  return static_cast<DType>(found - kNames.begin());
}

TensorEntry parse_tensor_entry(const std::string& name, const Value::Map& parts) {
  const Value::List& offsets = parts["data_offsets"].list();
  require(offsets.size() == 2, "data_offsets must be two numbers");
  TensorEntry entry{name, parts["dtype"].string(), {}, offsets[0].integer(), offsets[1].integer()};
  for (const Value& extent : parts["shape"].list()) entry.shape.push_back(extent.integer());
  return entry;
}

void require_tiling(std::vector<TensorEntry> entries, std::int64_t data_bytes) {
  std::ranges::sort(entries, {},
                    [](const TensorEntry& one) { return std::pair(one.begin, one.end); });
  std::int64_t reached = 0;
  for (const TensorEntry& entry : entries) {
    if (entry.begin != reached || entry.end < entry.begin)
      fail<DataError>("'{}' does not begin where the tensor before it ends", entry.name);
    reached = entry.end;
  }
  if (reached != data_bytes) {
    fail<DataError>("{}its tensors have {} bytes, but {} follow the header",
                    reached > data_bytes ? "it is cut short: " : "", reached, data_bytes);
  }
}

arrays::NodePtr open_tensor(const storage::Source& data, const TensorEntry& entry) {
  const media::StoredArray stored{tensor_type(entry.type), entry.shape, entry.begin};
  arrays::ArrayPtr array = arrays::contiguous_array(data, stored);
  if (stored.bytes() != entry.end - entry.begin) {
    fail<DataError>("{} {} is not its {} bytes", entry.type, to_string(entry.shape),
                    entry.end - entry.begin);
  }
  return arrays::array_node(std::move(array));
}

arrays::NodePtr open_safetensors(const FileSystemPtr& fs, const std::string& path) {
  const storage::Source file(*fs, path);
  const std::string head = file.peek(0, 512);
  if (head.size() <= kLengthBytes || head[kLengthBytes] != '{')
    fail<DataError>("not a safetensors file: it is {}", media::describe_content(head));
  const auto length = load<std::int64_t>(head);
  if (length < 0 || length > kLongestTensorHeader)
    fail<DataError>("its header claims {} bytes, and may have 100 MB", load<std::uint64_t>(head));

  std::vector<TensorEntry> entries;
  Value::Map attributes;
  try {
    const Value header = parse_json(as_text(file.bytes(kLengthBytes, length).bytes()));
    for (const Value::Map::Entry& part : header.map()) {
      if (part.name != "__metadata__") {
        with_context(part.name,
                     [&] { entries.push_back(parse_tensor_entry(part.name, part.value.map())); });
      } else if (!part.value.is_null()) {
        attributes = part.value.map();
      }
    }
  } catch (const OptionError& error) {
    fail<DataError>("the header is damaged: {}", error.what());
  }
  const storage::Source data =
      file.part(kLengthBytes + length, file.size() - kLengthBytes - length);
  require_tiling(entries, data.size());

  std::ranges::sort(entries, {}, &TensorEntry::name);
  std::vector<arrays::Member> members;
  members.reserve(entries.size());
  for (const TensorEntry& entry : entries)
    members.push_back({entry.name, [data, entry] { return open_tensor(data, entry); }});
  return arrays::group_node(std::move(members), std::move(attributes));
}

}  // namespace

Format safetensors_format() {
  return {
      .name = "safetensors",
      .summary = "safetensors files: a field for each tensor.",
      .options = arrays::tree_options(),
      .open =
          [](const OpenRequest& request) {
            return arrays::make_tree_reader(
                "safetensors", request, shard_files(request, {".safetensors"}), open_safetensors);
          },
      .claim =
          [](const Probe& probe) {
            const bool fits = is_safetensors(probe.head) &&
                              probe.head.find("\"data_offsets\"") != std::string::npos;
            return claim_by_signature(fits, probe, {".safetensors"});
          },
  };
}

}  // namespace feedline
