/* Feedline's C interface: link with -lfeedline_c. C++ has <feedline/feedline.h>.
 *
 * Results come back through the last arguments, which a failing call leaves alone. Each handle is
 * the caller's own to free, in any order: it keeps alive whatever it needs. The functions that free
 * take NULL too. One thread at a time may use a loader; any number may use the other handles.
 *
 * Options are an array of names and values that ends with NULL, or NULL for none:
 *
 *   (const char*[]){"batch_size", "256", "shuffle", "true", NULL}
 *
 * They have the names of Python's keywords. Lists and maps are JSON; a list of strings is given by
 * repeating its name. */

#ifndef FEEDLINE_H
#define FEEDLINE_H

#include <feedline/export.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using,performance-enum-size): this is C. */
typedef struct fl_dataset fl_dataset;
typedef struct fl_op fl_op;
typedef struct fl_loader fl_loader;
typedef struct fl_batch fl_batch;
typedef struct fl_tensor fl_tensor;
struct DLManagedTensor;

typedef const char* const* fl_options;

/* Every negative status is an error, also one that is not listed here. */
typedef int fl_status;
enum {
  FL_OK = 0,
  FL_END = 1,     /* fl_loader_next: the epoch is over. */
  FL_TIMEOUT = 2, /* fl_loader_next: the batch is not ready yet. */
  FL_ERROR = -1,
  FL_OPTION_ERROR = -2, /* The call is wrong: a null handle, an unknown option, a bad value. */
  FL_DATA_ERROR = -3,
  FL_INDEX_ERROR = -4,
  FL_STORAGE_ERROR = -5,
  FL_NOT_FOUND = -6,
  FL_OUT_OF_MEMORY = -7
};
/* NOLINTEND(modernize-use-using,performance-enum-size) */

/* The message of this thread's last error. It is valid until the thread's next one. */
FEEDLINE_API const char* fl_last_error(void);
FEEDLINE_API const char* fl_version(void);
/* Changes process-wide settings. */
FEEDLINE_API fl_status fl_configure(fl_options settings);
/* For strings that come back as char*. Those that come back as const char* are borrowed. */
FEEDLINE_API void fl_string_free(char* string);

/* Datasets */

/* Beside the reader's own options, "format" names the reader and "path" adds further paths. `path`
 * may be NULL if the options name the files. */
FEEDLINE_API fl_status fl_open(const char* path, fl_options options, fl_dataset** dataset);
FEEDLINE_API fl_status fl_dataset_size(const fl_dataset* dataset, int64_t* size);
/* {"schema": {FIELD: {"dtype": "uint8", "shape": [null, 3]}}, "metadata": {...}} */
FEEDLINE_API fl_status fl_dataset_describe(const fl_dataset* dataset, char** json);
/* One sample: a batch of one row, whose tensors have no batch axis. */
FEEDLINE_API fl_status fl_dataset_read(const fl_dataset* dataset, int64_t index, fl_batch** sample);
/* `fields` ends with NULL. The others are not read. */
FEEDLINE_API fl_status fl_dataset_select(const fl_dataset* dataset, const char* const* fields,
                                         fl_dataset** selected);
FEEDLINE_API fl_status fl_dataset_map(const fl_dataset* dataset, const char* field,
                                      fl_op* const* ops, size_t op_count, fl_options options,
                                      fl_dataset** mapped);
FEEDLINE_API void fl_dataset_free(fl_dataset* dataset);

/* `name` is Python's without "fl.", as in "image.decode". */
FEEDLINE_API fl_status fl_op_create(const char* name, fl_options options, fl_op** op);
/* The op's name and options, as a call in Python. */
FEEDLINE_API fl_status fl_op_describe(const fl_op* op, char** text);
FEEDLINE_API void fl_op_free(fl_op* op);

/* Loaders */

FEEDLINE_API fl_status fl_loader_create(const fl_dataset* dataset, fl_options options,
                                        fl_loader** loader);
/* The steps of a whole epoch. */
FEEDLINE_API fl_status fl_loader_size(fl_loader* loader, int64_t* steps);
/* Starts the next epoch, even if the last was left early. A peek at one batch uses none up. */
FEEDLINE_API fl_status fl_loader_start(fl_loader* loader);
/* Waits for ever if `timeout_seconds` is negative. With FL_END or FL_TIMEOUT the batch is NULL. The
 * call after FL_END starts another epoch; that after an error tries the same batch again. */
FEEDLINE_API fl_status fl_loader_next(fl_loader* loader, double timeout_seconds, fl_batch** batch);
FEEDLINE_API fl_status fl_loader_set_epoch(fl_loader* loader, int64_t epoch);
/* {"epoch": 0, "step": 7, "errors": [{"index": 3, "epoch": 0, "message": "..."}]} */
FEEDLINE_API fl_status fl_loader_describe(fl_loader* loader, char** json);
/* The same state as Python's and C++'s. */
FEEDLINE_API fl_status fl_loader_state(fl_loader* loader, char** json);
FEEDLINE_API fl_status fl_loader_load_state(fl_loader* loader, const char* json);
/* May be called from any thread. From then on fl_loader_next gives FL_END, also where it waits. */
FEEDLINE_API fl_status fl_loader_stop(fl_loader* loader);
FEEDLINE_API void fl_loader_free(fl_loader* loader);

/* Batches */

FEEDLINE_API fl_status fl_batch_size(const fl_batch* batch, int64_t* rows);
FEEDLINE_API fl_status fl_batch_field_count(const fl_batch* batch, int64_t* count);
/* The name lives as long as the batch. `items` is the length of a field that is a list, as those of
 * variable shape are, and -1 for one that is a single tensor. */
FEEDLINE_API fl_status fl_batch_field(const fl_batch* batch, int64_t position, const char** name,
                                      int64_t* items);
FEEDLINE_API fl_status fl_batch_tensor(const fl_batch* batch, const char* field,
                                       fl_tensor** tensor);
/* An item of a list, or a row of a single tensor. */
FEEDLINE_API fl_status fl_batch_item(const fl_batch* batch, const char* field, int64_t position,
                                     fl_tensor** tensor);
/* int64: the sample in each row. */
FEEDLINE_API fl_status fl_batch_index(const fl_batch* batch, fl_tensor** tensor);
/* bool: false for filler rows and for the stand-ins of bad samples. */
FEEDLINE_API fl_status fl_batch_valid(const fl_batch* batch, fl_tensor** tensor);
FEEDLINE_API void fl_batch_free(fl_batch* batch);

/* Tensors. What these functions lend lives as long as the tensor. */

/* NumPy's name, or "bfloat16", or "str" or "bytes" for strings. */
FEEDLINE_API fl_status fl_tensor_dtype(const fl_tensor* tensor, const char** dtype);
FEEDLINE_API fl_status fl_tensor_shape(const fl_tensor* tensor, int* rank, const int64_t** extents);
/* `kind` is "cpu" or "cuda". */
FEEDLINE_API fl_status fl_tensor_device(const fl_tensor* tensor, const char** kind, int* id);
/* Dense, in C order, on the tensor's device, and the caller's to write. Not for strings. */
FEEDLINE_API fl_status fl_tensor_data(const fl_tensor* tensor, void** data, int64_t* bytes);
/* One of a tensor's strings. No NUL follows it. */
FEEDLINE_API fl_status fl_tensor_string(const fl_tensor* tensor, int64_t position,
                                        const char** data, int64_t* bytes);
/* Shares the memory, until the caller calls the result's deleter. The option "stream" is the
 * cudaStream_t, as a number, that will read a GPU's tensor: its memory is not reused before that
 * stream has caught up. The default stream needs no mention. */
FEEDLINE_API fl_status fl_tensor_to_dlpack(const fl_tensor* tensor, fl_options options,
                                           struct DLManagedTensor** managed);
FEEDLINE_API void fl_tensor_free(fl_tensor* tensor);

#ifdef __cplusplus
}
#endif

#endif
