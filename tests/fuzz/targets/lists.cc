// Lists of files, NeMo's manifests, and other tools' index files.

#include "support.h"

namespace feedline::fuzz {
namespace {

/// The input is the file that `option` names.
Way as_option(const char* format, const char* option, std::string_view shard) {
  const auto open = opener(format, to_json(Options{{option, save("input", "")}}));
  return [open, path = save(format, shard)](std::string_view input) {
    save("input", input);
    read_some(open(path));
  };
}

/// Lists may name any path of the machine, so only `field` is read.
Way listing(const char* format, std::string_view options, const char* field) {
  return [open = opener(format, options), field](std::string_view input) {
    read_some(open(save("input.txt", input)).select({field}));
  };
}

}  // namespace

std::vector<Way> ways() {
  const std::string record = little_endian(0x18CED7230AULL) + std::string(24, '\0');
  return {
      listing("file", "{}", "label"),
      listing("nemo_asr", "{}", "text"),
      listing("video", R"({"clips": "uniform"})", "label"),
      as_option("mxnet", "index_path", record + record),
      as_option("mxnet", "list_path", record + record),
      as_option("tfrecord", "index_path", ""),
      as_option("webdataset", "index_paths", std::string(1024, '\0')),
  };
}

}  // namespace feedline::fuzz
