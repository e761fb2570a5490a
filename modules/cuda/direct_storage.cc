#include "direct_storage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "library.h"
#include "platform/descriptor.h"
#include "platform/files.h"

namespace feedline::gpu {
namespace {

/// The part of cuFile's binary interface that is used, declared here as nvJPEG's is.
struct CuFile {
  struct Status {
    int error;
    CUresult driver_error;
  };
  struct Description {
    static constexpr int kDescriptor = 1;

    int kind = kDescriptor;
    /// In a union with a pointer.
    alignas(void*) int descriptor;
    const void* operations = nullptr;
  };

  Library library{"libcufile.so.0"};
  Status (*open_driver)() = library.find("cuFileDriverOpen");
  Status (*register_file)(void** handle, Description*) = library.find("cuFileHandleRegister");
  void (*deregister_file)(void* handle) = library.find("cuFileHandleDeregister");
  ssize_t (*read)(void* handle, void* out, std::size_t bytes, off_t file_offset,
                  off_t out_offset) = library.find("cuFileRead");
};

const CuFile& cufile() {
  static const auto* const loaded = new CuFile;
  return *loaded;
}

}  // namespace

const std::string& DirectStorage::absence() {
  std::call_once(has_started_, [&] { absence_ = start(); });
  return absence_;
}

std::string DirectStorage::start() const {
  // Without it, cuFile would only copy through the host, and more slowly than we do.
  if (access("/proc/driver/nvidia-fs", F_OK) != 0)
    return "the kernel module nvidia-fs is not loaded";
  if (!cufile().library.error().empty()) {
    return fmt::format("cuFile cannot be loaded, so install the package nvidia-cufile{} ({})",
                       CUDART_VERSION < 13000 ? "-cu12" : "", cufile().library.error());
  }
  const OnGpu on(context_);
  const int error = cufile().open_driver().error;
  return error == 0 ? "" : fmt::format("cuFile failed to start, with error {}", error);
}

bool DirectStorage::read(const std::string& path, std::int64_t offset,
                         std::span<std::byte> out) const {
  const OnGpu on(context_);
  const platform::Descriptor file(open(path.c_str(), O_RDONLY | platform::kDirectIo | O_CLOEXEC));
  CuFile::Description description{.descriptor = file.get()};
  void* handle = nullptr;
  if (!file || cufile().register_file(&handle, &description).error != 0) return false;
  const ssize_t count = cufile().read(handle, out.data(), out.size(), offset, 0);
  cufile().deregister_file(handle);
  return count == std::ssize(out);
}

}  // namespace feedline::gpu
