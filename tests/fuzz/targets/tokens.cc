// Token files, and Megatron's index.

#include "support.h"

namespace feedline::fuzz {
namespace {

void read_with_index(std::string_view index) {
  static const auto open = opener("tokens", "{}");
  save("pair.idx", index);
  const Dataset documents = open(save("pair.bin", std::string(24, '\1')));
  read_some(documents);
  read_some(documents.pack({"tokens"}, {.length = 5, .method = Packing::concat}));
}

}  // namespace

std::vector<Way> ways() {
  return {read_with_index, as_dataset("tokens"),
          as_dataset("tokens", R"({"dtype": "uint16", "eos": 1})"),
          as_dataset("tokens", R"({"dtype": "int32", "length": 3, "step": 2})")};
}

}  // namespace feedline::fuzz
