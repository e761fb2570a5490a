/* Both C interfaces as a C program meets them, wrong calls too. Under the address sanitizer it also
 * shows that those leak nothing. It writes its files to the working folder. */

#include <dlpack/dlpack.h>
#include <feedline.h>
#include <feedline/compat/mxnet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTIONS(...) ((const char*[]){__VA_ARGS__, NULL})
#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == 0)
#define FAILS(call, status, words) EXPECT((call) == (status) && strstr(fl_last_error(), words))
#define MX_FAILS(call, words) EXPECT((call) == -1 && strstr(MXGetLastError(), words))

static void expect(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\nlast errors: %s\n%s\n", line, condition, fl_last_error(),
          MXGetLastError());
  exit(1);
}

static int are_equal(const float* values, const float* expected, int count) {
  for (int i = 0; i < count; ++i) {
    if (values[i] != expected[i]) return 0;
  }
  return 1;
}

static void write_text(const char* path, const char* text) {
  FILE* file = fopen(path, "w");
  EXPECT(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* Image i is i + 1 pixels wide, and all its levels are i. */
static void write_images(void) {
  for (int i = 0; i < 20; ++i) {
    char name[16];
    snprintf(name, sizeof name, "%02d.pgm", i);
    FILE* file = fopen(name, "wb");
    fprintf(file, "P5 %d 2 255\n", i + 1);
    for (int pixel = 0; pixel < 2 * (i + 1); ++pixel) fputc(i, file);
    OK(fclose(file));
  }
}

static void test_tensors_outlive_their_batch(void) {
  fl_dataset* table;
  fl_loader* loader;
  fl_batch* batch;
  fl_tensor* data;
  DLManagedTensor* managed;
  OK(fl_open(".rows.csv", OPTIONS("format", "csv", "label", "0"), &table));
  OK(fl_loader_create(table, OPTIONS("batch_size", "2"), &loader));
  fl_dataset_free(table);
  fl_status status;
  while ((status = fl_loader_next(loader, 0, &batch)) == FL_TIMEOUT) EXPECT(batch == NULL);
  OK(status);
  fl_loader_free(loader);
  OK(fl_batch_tensor(batch, "data", &data));
  fl_batch_free(batch);

  const char* name;
  const int64_t* extents;
  int number;
  EXPECT(fl_tensor_dtype(data, &name) == FL_OK && strcmp(name, "float32") == 0);
  EXPECT(fl_tensor_device(data, &name, &number) == FL_OK && strcmp(name, "cpu") == 0);
  OK(fl_tensor_shape(data, &number, &extents));
  EXPECT(number == 2 && extents[0] == 2 && extents[1] == 2);
  FAILS(fl_tensor_to_dlpack(data, OPTIONS("steam", "1"), &managed), FL_OPTION_ERROR, "stream");
  OK(fl_tensor_to_dlpack(data, OPTIONS("stream", "7"), &managed));
  fl_tensor_free(data);
  EXPECT(managed->dl_tensor.ndim == 2 && managed->dl_tensor.dtype.code == kDLFloat);
  EXPECT(are_equal(managed->dl_tensor.data, (float[]){2, 3, 5, 6}, 4));
  managed->deleter(managed);
}

static void test_lists(void) {
  fl_dataset* files;
  fl_dataset* images;
  fl_op* decode;
  fl_loader* loader;
  fl_batch* batch;
  fl_tensor* tensor = NULL;
  OK(fl_open(NULL, OPTIONS("files", "03.pgm", "files", "07.pgm"), &files));
  OK(fl_op_create("image.decode", OPTIONS("mode", "gray"), &decode));
  FAILS(fl_dataset_map(files, "imag", &decode, 1, NULL, &images), FL_OPTION_ERROR, "'image'");
  FAILS(fl_dataset_map(files, "image", (fl_op*[]){NULL}, 1, NULL, &images), FL_OPTION_ERROR,
        "an op is NULL");
  OK(fl_dataset_map(files, "image", &decode, 1, NULL, &images));
  OK(fl_loader_create(images, OPTIONS("batch_size", "4"), &loader));
  OK(fl_loader_next(loader, -1, &batch));

  const char* name;
  void* levels;
  int64_t count;
  EXPECT(fl_batch_field(batch, 0, &name, &count) == FL_OK && !strcmp(name, "image") && count == 2);
  EXPECT(fl_batch_field(batch, 1, &name, &count) == FL_OK && count == -1);
  FAILS(fl_batch_field(batch, 2, &name, &count), FL_INDEX_ERROR, "no field 2");
  FAILS(fl_batch_tensor(batch, "image", &tensor), FL_OPTION_ERROR, "fl_batch_item");
  FAILS(fl_batch_item(batch, "image", -1, &tensor), FL_INDEX_ERROR, "no item -1");
  EXPECT(tensor == NULL);
  OK(fl_batch_item(batch, "image", 1, &tensor));
  FAILS(fl_tensor_string(tensor, 0, &name, &count), FL_OPTION_ERROR, "not strings");
  OK(fl_tensor_data(tensor, &levels, &count));
  EXPECT(count == 16 && ((unsigned char*)levels)[15] == 7);
  fl_tensor_free(tensor);
  fl_batch_free(batch);

  EXPECT(fl_loader_next(loader, -1, &batch) == FL_END && batch == NULL);
  FAILS(fl_loader_load_state(loader, "{"), FL_OPTION_ERROR, "JSON");
  FAILS(fl_loader_next(loader, -1, NULL), FL_OPTION_ERROR, "NULL");
  OK(fl_loader_stop(loader));
  EXPECT(fl_loader_next(loader, -1, &batch) == FL_END);
  fl_loader_free(loader);
  fl_op_free(decode);
  fl_dataset_free(images);
  fl_dataset_free(files);
}

static void test_wrong_calls(void) {
  fl_dataset* table;
  fl_loader* loader;
  fl_batch* sample;
  fl_op* op;
  int64_t size;
  FAILS(fl_open("nowhere", NULL, &table), FL_NOT_FOUND, "nowhere");
  FAILS(fl_open(".rows.csv", NULL, NULL), FL_OPTION_ERROR, "NULL");
  FAILS(fl_open(".rows.csv", OPTIONS("header"), &table), FL_OPTION_ERROR, "'header' has no value");
  FAILS(fl_open(".rows.csv", OPTIONS("headr", "1"), &table), FL_OPTION_ERROR, "'header'");
  FAILS(fl_dataset_size(NULL, &size), FL_OPTION_ERROR, "the dataset is NULL");
  FAILS(fl_loader_start(NULL), FL_OPTION_ERROR, "the loader is NULL");
  FAILS(fl_batch_size(NULL, &size), FL_OPTION_ERROR, "the batch is NULL");
  FAILS(fl_op_create("image.resise", NULL, &op), FL_OPTION_ERROR, "'image.resize'");
  FAILS(fl_op_create("image.resize", NULL, &op), FL_OPTION_ERROR, "'size' is required");
  FAILS(fl_op_create("image.resize", OPTIONS("size", "[1, 2, 3]"), &op), FL_OPTION_ERROR,
        "two integers");
  FAILS(fl_configure(OPTIONS("max_pixels", "many")), FL_OPTION_ERROR, "max_pixels");

  OK(fl_open(".bad.csv", OPTIONS("format", "csv"), &table));
  FAILS(fl_dataset_read(table, 1, &sample), FL_DATA_ERROR, "line 2");
  FAILS(fl_dataset_read(table, 2, &sample), FL_INDEX_ERROR, "2");
  FAILS(fl_loader_create(table, OPTIONS("batch_size", "4x"), &loader), FL_OPTION_ERROR,
        "batch_size");
  FAILS(fl_loader_create(table, OPTIONS("pad", "{\"data\": {\"side\": \"up\"}}"), &loader),
        FL_OPTION_ERROR, "side");
  FAILS(fl_loader_create(table, OPTIONS("pad", "{\"data\": {\"multiple\": 0}}"), &loader),
        FL_OPTION_ERROR, "multiple of 0");
  FAILS(fl_loader_create(table, OPTIONS("rank", "4294967296"), &loader), FL_OPTION_ERROR, "range");
  OK(fl_loader_create(table, OPTIONS("batch_size", "2"), &loader));
  FAILS(fl_loader_next(loader, -1, &sample), FL_DATA_ERROR, ".bad.csv");
  fl_loader_free(loader);
  fl_dataset_free(table);
  fl_dataset_free(NULL);
}

static DataIterCreator find_creator(const char* wanted) {
  uint32_t count;
  DataIterCreator* creators;
  OK(MXListDataIters(&count, &creators));
  for (uint32_t i = 0; i < count; ++i) {
    const char *name, *description, **names, **types, **helps;
    uint32_t arguments;
    OK(MXDataIterGetIterInfo(creators[i], &name, &description, &arguments, &names, &types, &helps));
    if (strcmp(name, wanted) == 0) return creators[i];
  }
  return NULL;
}

static void test_mxnet(void) {
  DataIterCreator csv = find_creator("CSVIter");
  const char* keys[] = {"data_csv", "data_shape", "batch_size"};
  DataIterHandle iterator;
  NDArrayHandle array;
  float values[6];
  int number;
  MX_FAILS(MXDataIterCreateIter(NULL, 0, NULL, NULL, &iterator), "DataIterCreator");
  MX_FAILS(MXDataIterCreateIter(csv, 3, keys, NULL, &iterator), "vals is NULL");
  MX_FAILS(MXDataIterCreateIter(csv, 3, keys, OPTIONS("a", "3"), &iterator), "batch_size is NULL");
  MX_FAILS(MXDataIterCreateIter(csv, 3, keys, OPTIONS("nowhere", "3", "2"), &iterator), "nowhere");
  MX_FAILS(MXDataIterCreateIter(csv, 3, keys, OPTIONS(".rows.csv", "3", "2"), NULL), "NULL");
  OK(MXDataIterCreateIter(csv, 3, keys, OPTIONS(".rows.csv", "3", "2"), &iterator));

  MX_FAILS(MXDataIterGetData(iterator, &array), "Next must come first");
  MX_FAILS(MXDataIterNext(NULL, &number), "DataIterHandle is NULL");
  MX_FAILS(MXDataIterNext(csv, &number), "no DataIterHandle");
  EXPECT(MXDataIterNext(iterator, &number) == 0 && number == 1);
  EXPECT(MXDataIterNext(iterator, &number) == 0 && number == 1);
  EXPECT(MXDataIterGetPadNum(iterator, &number) == 0 && number == 1);
  MX_FAILS(MXDataIterGetData(iterator, NULL), "NULL");
  OK(MXDataIterGetData(iterator, &array));
  EXPECT(MXDataIterNext(iterator, &number) == 0 && number == 0);
  MX_FAILS(MXDataIterGetPadNum(iterator, &number), "no batch");
  MX_FAILS(MXNDArrayFree(iterator), "no NDArrayHandle");
  MX_FAILS(MXDataIterFree(array), "no DataIterHandle");
  OK(MXDataIterFree(iterator));

  NDArrayHandle part;
  MX_FAILS(MXNDArrayGetAuxNDArray(array, 0, &part), "CSR");
  MX_FAILS(MXNDArraySyncCopyToCPU(array, values, sizeof values), "has 6 elements");
  OK(MXNDArraySyncCopyToCPU(array, values, 6));
  EXPECT(are_equal(values, (float[]){7, 8, 9, 1, 2, 3}, 6));
  OK(MXNDArrayFree(array));
  OK(MXNDArrayFree(NULL));
}

int main(void) {
  write_images();
  /* Hidden, so that the folder stays one of images. */
  write_text(".rows.csv", "1,2,3\n4,5,6\n7,8,9\n");
  write_text(".bad.csv", "1,2\n3,four\n");
  test_tensors_outlive_their_batch();
  test_lists();
  test_wrong_calls();
  test_mxnet();
  return 0;
}
