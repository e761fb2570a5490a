/* Feedline's C interface: link with -lfeedline_c. C++ has <feedline/feedline.h>.
 *
 * Only this interface is stable as a binary: a program that uses it need not be rebuilt for a later
 * release.
 *
 * A function that returns an fl_status gives FL_OK on success, and stores its results through its
 * last arguments. If it fails, it leaves those alone, and fl_last_error has the message. A NULL
 * where this file does not allow one is an FL_OPTION_ERROR. No function keeps a pointer to the
 * caller's strings or arrays.
 *
 * The caller frees each handle, in any order: a handle keeps alive whatever it needs. The functions
 * that free also take NULL. One thread at a time may use a loader, and any number may use the other
 * handles.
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
  FL_END = 1,            /* fl_loader_next: the epoch is over. */
  FL_TIMEOUT = 2,        /* fl_loader_next: the batch is not ready yet. */
  FL_ERROR = -1,         /* None of the kinds below. */
  FL_OPTION_ERROR = -2,  /* The call is wrong: a null handle, an unknown option, a bad value. */
  FL_DATA_ERROR = -3,    /* The data is damaged, or does not fit its schema. */
  FL_INDEX_ERROR = -4,   /* A position is out of range. */
  FL_STORAGE_ERROR = -5, /* A disk or a server failed, or access was denied. */
  FL_NOT_FOUND = -6,     /* A file or folder is missing. */
  FL_OUT_OF_MEMORY = -7
};
/* NOLINTEND(modernize-use-using,performance-enum-size) */

/* Returns the message of this thread's last error. It is valid until the thread's next error. */
FEEDLINE_API const char* fl_last_error(void);
/* Returns the library's version, as in "1.2.3". The string is never freed. */
FEEDLINE_API const char* fl_version(void);
/* Changes the given settings for the whole process, and leaves the others as they are. */
FEEDLINE_API fl_status fl_configure(fl_options settings);
/* Frees a string that came back as char*. One that came back as const char* must not be freed. */
FEEDLINE_API void fl_string_free(char* string);

/* Datasets */

/* Opens a file, a folder, a pattern or a URL. Beside the format's own options, "format" names the
 * format, which otherwise is detected, and "path" adds further paths. `path` may be NULL if the
 * options name the files. */
FEEDLINE_API fl_status fl_open(const char* path, fl_options options, fl_dataset** dataset);
/* Gives the number of samples. */
FEEDLINE_API fl_status fl_dataset_size(const fl_dataset* dataset, int64_t* size);
/* Gives the fields and the metadata as JSON, in which an extent that varies is null:
 * {"schema": {FIELD: {"dtype": "uint8", "shape": [null, 3]}}, "metadata": {...}} */
FEEDLINE_API fl_status fl_dataset_describe(const fl_dataset* dataset, char** json);
/* Gives a line for each thing that is done to read a sample. The text is for people, and may change
 * between releases. */
FEEDLINE_API fl_status fl_dataset_explain(const fl_dataset* dataset, char** text);
/* Reads one sample on this thread, as a batch of one row whose tensors have no batch axis. A
 * negative index counts from the end. Random ops draw as for seed 0 and epoch 0. */
FEEDLINE_API fl_status fl_dataset_read(const fl_dataset* dataset, int64_t index, fl_batch** sample);
/* Gives a dataset with only `fields`, a list that ends with NULL. It does not read the others. */
FEEDLINE_API fl_status fl_dataset_select(const fl_dataset* dataset, const char* const* fields,
                                         fl_dataset** selected);
/* Gives a dataset that applies `ops` in turn to a field when a sample is read. The options are
 * those of Python's Dataset.map, such as "to". An op that cannot take its input is an
 * FL_OPTION_ERROR. */
FEEDLINE_API fl_status fl_dataset_map(const fl_dataset* dataset, const char* field,
                                      fl_op* const* ops, size_t op_count, fl_options options,
                                      fl_dataset** mapped);
/* Gives a dataset with four samples in each image. The options are those of Python's
 * Dataset.mosaic, of which "size" is required. */
FEEDLINE_API fl_status fl_dataset_mosaic(const fl_dataset* dataset, fl_options options,
                                         fl_dataset** mosaics);
/* Gives a dataset of every tile of each sample's arrays, with its place in the field "origin". The
 * options are those of Python's Dataset.patches, of which "shape" is required. */
FEEDLINE_API fl_status fl_dataset_patches(const fl_dataset* dataset, fl_options options,
                                          fl_dataset** patches);
/* Gives rows of tokens from several samples. The options are those of Python's Dataset.pack, of
 * which "fields" and "length" are required. */
FEEDLINE_API fl_status fl_dataset_pack(const fl_dataset* dataset, fl_options options,
                                       fl_dataset** packed);
/* Gives a dataset that holds all samples `times` over. */
FEEDLINE_API fl_status fl_dataset_repeat(const fl_dataset* dataset, int64_t times,
                                         fl_dataset** repeated);
FEEDLINE_API void fl_dataset_free(fl_dataset* dataset);

/* Makes an op. `name` is Python's without "fl.", as in "image.decode". An option that takes ops is
 * a list of their names and options: [{"op": "image.solarize", "p": 1}]. A lookup table is a list
 * of rows, or {"keys": [...], "values": [...]}. A feature is as fl_dataset_describe writes one. */
FEEDLINE_API fl_status fl_op_create(const char* name, fl_options options, fl_op** op);
/* Gives the op's name and options, written as a call in Python. */
FEEDLINE_API fl_status fl_op_describe(const fl_op* op, char** text);
FEEDLINE_API void fl_op_free(fl_op* op);

/* Loaders */

/* Makes a loader, whose threads start when the first batch is asked for. The options are those of
 * Python's Loader, without "output" and the samplers. "batch_ops" is a list as for fl_op_create. */
FEEDLINE_API fl_status fl_loader_create(const fl_dataset* dataset, fl_options options,
                                        fl_loader** loader);
/* Gives the number of batches in a whole epoch, which is the same on every rank. */
FEEDLINE_API fl_status fl_loader_size(fl_loader* loader, int64_t* steps);
/* Starts the next epoch, even if the last was left early. A single pass that took only the first
 * batch does not use its epoch up. */
FEEDLINE_API fl_status fl_loader_start(fl_loader* loader);
/* Waits for the epoch's next batch, without limit if `timeout_seconds` is negative. With FL_END or
 * FL_TIMEOUT the batch is NULL. The call after FL_END starts another epoch, and the call after an
 * error tries the same batch again. */
FEEDLINE_API fl_status fl_loader_next(fl_loader* loader, double timeout_seconds, fl_batch** batch);
/* Sets the epoch that starts next, and ends the one under way. If a loaded state is about to resume
 * that same epoch, it still does. */
FEEDLINE_API fl_status fl_loader_set_epoch(fl_loader* loader, int64_t epoch);
/* Gives the loader's position and the samples that it has skipped, as JSON:
 * {"epoch": 0, "step": 7, "errors": [{"index": 3, "epoch": 0, "message": "..."}]} */
FEEDLINE_API fl_status fl_loader_describe(fl_loader* loader, char** json);
/* Gives the loader's settings, how each field is collated, and then the text of fl_dataset_explain.
 */
FEEDLINE_API fl_status fl_loader_explain(fl_loader* loader, char** text);
/* Gives the position after the last batch, as JSON that Python and C++ can load too. */
FEEDLINE_API fl_status fl_loader_state(fl_loader* loader, char** json);
/* Makes the loader go on from a state. One that does not fit its dataset or its order is an
 * FL_OPTION_ERROR. */
FEEDLINE_API fl_status fl_loader_load_state(fl_loader* loader, const char* json);
/* Ends the loader for good, and may be called from any thread. From then on fl_loader_next gives
 * FL_END, also in a thread that is waiting in it. */
FEEDLINE_API fl_status fl_loader_stop(fl_loader* loader);
/* Waits for the samples that are being read. No other thread may be using the loader. */
FEEDLINE_API void fl_loader_free(fl_loader* loader);

/* Batches */

/* Gives the number of rows. */
FEEDLINE_API fl_status fl_batch_size(const fl_batch* batch, int64_t* rows);
/* Gives the number of fields. */
FEEDLINE_API fl_status fl_batch_field_count(const fl_batch* batch, int64_t* count);
/* Gives the name of a field, which is valid until the batch is freed. `items` becomes the length of
 * a field that is a list, as those of variable shape are, and -1 for one that is a single
 * tensor. */
FEEDLINE_API fl_status fl_batch_field(const fl_batch* batch, int64_t position, const char** name,
                                      int64_t* items);
/* Gives a field that is a single tensor, without a copy. A list is an FL_OPTION_ERROR. */
FEEDLINE_API fl_status fl_batch_tensor(const fl_batch* batch, const char* field,
                                       fl_tensor** tensor);
/* Gives an item of a field that is a list, or a row of one that is a single tensor, without a
 * copy. */
FEEDLINE_API fl_status fl_batch_item(const fl_batch* batch, const char* field, int64_t position,
                                     fl_tensor** tensor);
/* Gives each row's position in the dataset, as int64. */
FEEDLINE_API fl_status fl_batch_index(const fl_batch* batch, fl_tensor** tensor);
/* Gives a bool for each row. It is false for a filler row, and for a row in which another sample
 * replaces a bad one. */
FEEDLINE_API fl_status fl_batch_valid(const fl_batch* batch, fl_tensor** tensor);
FEEDLINE_API void fl_batch_free(fl_batch* batch);

/* Tensors. The pointers that these functions return are valid until the tensor is freed. */

/* Gives NumPy's name of the type, or "bfloat16", or "str" or "bytes" for strings. */
FEEDLINE_API fl_status fl_tensor_dtype(const fl_tensor* tensor, const char** dtype);
/* Gives the number of axes and their extents, outermost first. */
FEEDLINE_API fl_status fl_tensor_shape(const fl_tensor* tensor, int* rank, const int64_t** extents);
/* Gives "cpu" or "cuda", and the GPU's number. */
FEEDLINE_API fl_status fl_tensor_device(const fl_tensor* tensor, const char** kind, int* id);
/* Gives the elements, which are dense, in C order and on the tensor's device. The caller may write
 * them. A tensor of strings is an FL_OPTION_ERROR. */
FEEDLINE_API fl_status fl_tensor_data(const fl_tensor* tensor, void** data, int64_t* bytes);
/* Gives one of a tensor's strings, and its length. No NUL follows it. */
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
