#include "core/module.h"

#include <dlfcn.h>

#include <filesystem>

#include "core/error.h"

namespace feedline {

void* load_module(std::string_view name, int version, std::string_view advice) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&load_module), &own);
  const std::filesystem::path path =
      std::filesystem::path(own.dli_fname).replace_filename(fmt::format("libfeedline_{}.so", name));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  const std::string symbol = fmt::format("feedline_{}_{}", name, version);
  void* entry = library != nullptr ? dlsym(library, symbol.c_str()) : nullptr;
  if (entry == nullptr) fail<Error>("{} ({})", advice, dlerror());
  return entry;
}

}  // namespace feedline
