#include "direct_storage.h"

#if __has_include(<cufile.h>)

#include <cufile.h>
#include <fcntl.h>

#include "platform/descriptor.h"
#include "platform/files.h"
#include "runtime.h"

namespace feedline::gpu::direct_storage {
namespace {

struct CuFile {
  void* library =
      access("/proc/driver/nvidia-fs", F_OK) == 0 ? dlopen("libcufile.so.0", RTLD_NOW) : nullptr;
  FEEDLINE_LOAD(cuFileDriverOpen);
  FEEDLINE_LOAD(cuFileHandleRegister);
  FEEDLINE_LOAD(cuFileHandleDeregister);
  FEEDLINE_LOAD(cuFileRead);
  bool is_open = cuFileDriverOpen != nullptr && cuFileDriverOpen().err == CU_FILE_SUCCESS;
};

const CuFile& cufile() {
  static const CuFile loaded;
  return loaded;
}

}  // namespace

bool is_present() { return cufile().is_open; }

bool read(const std::string& path, std::int64_t offset, std::span<std::byte> out) {
  const platform::Descriptor file(open(path.c_str(), O_RDONLY | platform::kDirectIo | O_CLOEXEC));
  CUfileDescr_t description{};
  description.type = CU_FILE_HANDLE_TYPE_OPAQUE_FD;
  description.handle.fd = file.get();
  CUfileHandle_t handle = nullptr;
  if (!file || cufile().cuFileHandleRegister(&handle, &description).err != CU_FILE_SUCCESS)
    return false;
  const ssize_t count = cufile().cuFileRead(handle, out.data(), out.size(), offset, 0);
  cufile().cuFileHandleDeregister(handle);
  return count == std::ssize(out);
}

}  // namespace feedline::gpu::direct_storage

#else

namespace feedline::gpu::direct_storage {

bool is_present() { return false; }
bool read(const std::string& /*path*/, std::int64_t /*offset*/, std::span<std::byte> /*out*/) {
  return false;
}

}  // namespace feedline::gpu::direct_storage

#endif
