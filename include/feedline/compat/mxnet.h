/* The data iterators of MXNet 1.9's C interface: link with -lfeedline_mxnet. A program may also
 * keep including <mxnet/c_api.h>. Results are 0, or -1 with a message in MXGetLastError. */

#ifndef FEEDLINE_COMPAT_MXNET_H
#define FEEDLINE_COMPAT_MXNET_H

#include <feedline/export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): this is C. */
typedef uint32_t mx_uint;
typedef float mx_float;
typedef void* DataIterCreator;
typedef void* DataIterHandle;
typedef void* NDArrayHandle;
/* NOLINTEND(modernize-use-using) */

/* The message of this thread's last error. It is valid until the thread's next one. */
FEEDLINE_API const char* MXGetLastError(void);

/* The pointers that these two give are valid for the life of the process. */
FEEDLINE_API int MXListDataIters(uint32_t* out_size, DataIterCreator** out_array);
FEEDLINE_API int MXDataIterGetIterInfo(DataIterCreator creator, const char** name,
                                       const char** description, uint32_t* num_args,
                                       const char*** arg_names, const char*** arg_type_infos,
                                       const char*** arg_descriptions);

/* The caller frees the iterator, which is for one thread at a time. */
FEEDLINE_API int MXDataIterCreateIter(DataIterCreator handle, uint32_t num_param, const char** keys,
                                      const char** vals, DataIterHandle* out);
FEEDLINE_API int MXDataIterFree(DataIterHandle handle);
/* `*out` is 1, or 0 from the epoch's end until MXDataIterBeforeFirst. The getters need a 1. */
FEEDLINE_API int MXDataIterNext(DataIterHandle handle, int* out);
FEEDLINE_API int MXDataIterBeforeFirst(DataIterHandle handle);
/* Each call makes a new handle for the caller to free. Its memory is never refilled. */
FEEDLINE_API int MXDataIterGetData(DataIterHandle handle, NDArrayHandle* out);
FEEDLINE_API int MXDataIterGetLabel(DataIterHandle handle, NDArrayHandle* out);
/* The array belongs to the iterator, and is valid until that moves. */
FEEDLINE_API int MXDataIterGetIndex(DataIterHandle handle, uint64_t** out_index,
                                    uint64_t* out_size);
FEEDLINE_API int MXDataIterGetPadNum(DataIterHandle handle, int* pad);

/* The extents are valid until this thread asks for another shape. */
FEEDLINE_API int MXNDArrayGetShape(NDArrayHandle handle, uint32_t* out_dim,
                                   const uint32_t** out_pdata);
FEEDLINE_API int MXNDArrayGetShapeEx(NDArrayHandle handle, int* out_dim, const int** out_pdata);
/* 0 float32, 3 uint8, 4 int32, 5 int8, 6 int64. */
FEEDLINE_API int MXNDArrayGetDType(NDArrayHandle handle, int* out_dtype);
/* Always device 0 of type 1, the CPU. */
FEEDLINE_API int MXNDArrayGetContext(NDArrayHandle handle, int* out_dev_type, int* out_dev_id);
FEEDLINE_API int MXNDArrayGetData(NDArrayHandle handle, void** out_pdata);
/* `size` counts elements. */
FEEDLINE_API int MXNDArraySyncCopyToCPU(NDArrayHandle handle, void* data, size_t size);
FEEDLINE_API int MXNDArrayWaitToRead(NDArrayHandle handle);
FEEDLINE_API int MXNDArrayFree(NDArrayHandle handle);

/* 0 dense, 2 CSR. */
FEEDLINE_API int MXNDArrayGetStorageType(NDArrayHandle handle, int* out_storage_type);
/* Copies, to be freed: a CSR matrix's values, and its row starts (0) or columns (1). */
FEEDLINE_API int MXNDArrayGetDataNDArray(NDArrayHandle handle, NDArrayHandle* out);
FEEDLINE_API int MXNDArrayGetAuxNDArray(NDArrayHandle handle, uint32_t i, NDArrayHandle* out);

#ifdef __cplusplus
}
#endif

#endif
