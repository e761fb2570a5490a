#include <cufile.h>
#include <fcntl.h>

#include <fstream>

#include "state.h"

namespace feedline::fake_cuda {
namespace {

struct CuFile {
  bool is_open = false;
  /// Descriptors.
  Handles<int> files{"cuFile handle"};
};

CuFile& cufile() {
  static auto* const only = new CuFile;
  return *only;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUfileError_t cuFileDriverOpen() {
  const Call call(__func__);
  call.gpu();
  cufile().is_open = !call.fails();
  return {call.fails() ? CU_FILE_DRIVER_NOT_INITIALIZED : CU_FILE_SUCCESS, CUDA_SUCCESS};
}

CUfileError_t cuFileHandleRegister(CUfileHandle_t* handle, CUfileDescr_t* file) {
  const Call call(__func__);
  rule(cufile().is_open, "cuFile is used before it was opened");
  rule(file->type == CU_FILE_HANDLE_TYPE_OPAQUE_FD && file->fs_ops == nullptr &&
           (fcntl(file->handle.fd, F_GETFL) & O_DIRECT) != 0,
       "cuFile needs a descriptor with O_DIRECT");
  if (call.fails()) return {CU_FILE_IO_NOT_SUPPORTED, CUDA_SUCCESS};
  cufile().files.add(handle, file->handle.fd);
  return {CU_FILE_SUCCESS, CUDA_SUCCESS};
}

void cuFileHandleDeregister(CUfileHandle_t handle) {
  const Call call(__func__);
  rule(fcntl(*cufile().files.remove(handle), F_GETFD) >= 0, "a registered file was closed");
}

ssize_t cuFileRead(CUfileHandle_t handle, void* base, std::size_t bytes, off_t file_offset,
                   off_t offset) {
  const Call call(__func__);
  if (call.fails()) return -1;
  char* out = static_cast<char*>(base) + offset;
  Access access(call.gpu());
  access.open(out, bytes);
  // Opened again, since O_DIRECT takes only aligned reads.
  std::ifstream file("/proc/self/fd/" + std::to_string(*cufile().files.at(handle)));
  return file.seekg(file_offset).read(out, static_cast<std::streamsize>(bytes)).gcount();
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace feedline::fake_cuda
