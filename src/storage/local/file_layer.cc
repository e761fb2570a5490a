#include "storage/local/file_layer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "platform/files.h"

namespace feedline::storage {
namespace {

std::atomic<FileLayer*> replacement = nullptr;

}  // namespace

int FileLayer::open(const std::string& path, int flags) {
  return ::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

ssize_t FileLayer::read(int descriptor, std::span<std::byte> out, std::int64_t offset) {
  return platform::read_at(descriptor, out, offset);
}

ssize_t FileLayer::write(int descriptor, std::span<const iovec> parts, std::int64_t offset) {
  const int count = static_cast<int>(parts.size());
  return offset == kOwnPosition ? writev(descriptor, parts.data(), count)
                                : pwritev(descriptor, parts.data(), count, offset);
}

int FileLayer::rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str());
}

FileLayer& file_layer() {
  // Never destroyed, since threads may still read while the process exits.
  static auto* const system = new FileLayer;
  FileLayer* const other = replacement.load(std::memory_order_acquire);
  return other != nullptr ? *other : *system;
}

void replace_file_layer(FileLayer* layer) { replacement = layer; }

}  // namespace feedline::storage
