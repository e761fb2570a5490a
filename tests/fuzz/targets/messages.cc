// Example, Datum and TensorProtos. An input is two messages, which get a valid container.

#include <feedline/array.h>

#include <array>
#include <bit>

#include "storage/compression/inflate.h"
#include "support.h"

namespace feedline::fuzz {
namespace {

std::array<std::string_view, 2> messages_of(std::string_view input) {
  const std::size_t cut = input.find("NEXT");
  return {input.substr(0, cut), cut == std::string_view::npos ? input : input.substr(cut + 4)};
}

std::string in_tfrecord(std::string_view input) {
  std::string file;
  for (const std::string_view message : messages_of(input)) {
    for (const std::string& part : {little_endian(message.size()), std::string(message)})
      file += part + little_endian(std::rotr(storage::crc32c(part), 15) + 0xA282EAD8);
  }
  return file;
}

std::string in_lmdb(std::string_view input) {
  constexpr std::size_t kPage = 16384;
  std::string file(3 * kPage, '\0');
  const auto put = [&](std::size_t at, auto number) {
    file.replace(at, sizeof number, little_endian(number));
  };
  for (const std::size_t meta : {std::size_t{0}, kPage}) {
    put(meta + 16, std::uint64_t{0x1BEEFC0DE});  // The magic number and the version.
    put(meta + 40, std::uint32_t{kPage});
    put(meta + 120, std::uint64_t{2});  // The entries.
    put(meta + 128, std::uint64_t{2});  // The root's page.
  }
  constexpr std::size_t kLeaf = 2 * kPage;
  put(kLeaf, std::uint64_t{2});
  put(kLeaf + 10, std::uint16_t{2});   // Its kind.
  put(kLeaf + 12, std::uint16_t{20});  // The end of its table.
  std::uint16_t node = 20;
  for (std::size_t slot = kLeaf + 16; std::string_view message : messages_of(input)) {
    message = message.substr(0, kPage / 4);
    put(std::exchange(slot, slot + 2), node);
    put(kLeaf + node, static_cast<std::uint32_t>(message.size()));
    file.replace(kLeaf + node + 8, message.size(), message);
    node += 8 + message.size();
  }
  return file;
}

}  // namespace

std::vector<Way> ways() {
  return {
      as_dataset("tfrecord", "{}", in_tfrecord),
      as_dataset("tfrecord", R"({"features": {"a": {"dtype": "float32", "shape": [2, null]},
                                              "b": {"dtype": "int32", "shape": [2], "default": 1},
                                              "c": {"dtype": "uint16", "shape": [null]}}})",
                 in_tfrecord),
      as_dataset("", "{}", in_lmdb),
      as_dataset("caffe", R"({"bgr": true})", in_lmdb),
      as_dataset("caffe2", R"({"label_type": 1, "num_labels": 4})", in_lmdb),
      as_dataset("caffe2", R"({"label_type": 2, "additional_inputs": 1, "bgr": true})", in_lmdb),
      as_dataset("caffe2", R"({"label_type": 3, "num_labels": 4, "bbox": true})", in_lmdb),
      through({array::decode_tensor_proto()}),
  };
}

}  // namespace feedline::fuzz
