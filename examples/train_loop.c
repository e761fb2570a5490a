/* Runs the usual training pipeline from C, and resumes it in the middle of an epoch.
 *
 *   cc train_loop.c -lfeedline_c && ./a.out PATH */

#include <feedline.h>
#include <stdio.h>
#include <stdlib.h>

#define OPTIONS(...) ((const char*[]){__VA_ARGS__, NULL})

static fl_status check(fl_status status) {
  if (status >= 0) return status;
  fprintf(stderr, "%s\n", fl_last_error());
  exit(1);
}

static fl_dataset* open_images(const char* path) {
  fl_op* ops[3];
  check(fl_op_create("image.decode", NULL, &ops[0]));
  check(fl_op_create("image.random_resized_crop", OPTIONS("size", "224"), &ops[1]));
  check(fl_op_create("image.normalize",
                     OPTIONS("mean", "[0.485, 0.456, 0.406]", "std", "[0.229, 0.224, 0.225]"),
                     &ops[2]));
  fl_dataset* files;
  fl_dataset* images;
  check(fl_open(path, NULL, &files));
  check(fl_dataset_map(files, "image", ops, 3, NULL, &images));
  for (int i = 0; i < 3; ++i) fl_op_free(ops[i]);
  fl_dataset_free(files);
  return images;
}

/* Takes up to `steps` batches of an epoch. */
static void train(fl_loader* loader, int64_t steps) {
  int64_t samples = 0;
  double sum = 0;
  fl_batch* batch;
  while (steps-- > 0 && check(fl_loader_next(loader, -1, &batch)) == FL_OK) {
    fl_tensor* images;
    void* data;
    int64_t bytes;
    int64_t rows;
    check(fl_batch_size(batch, &rows));
    check(fl_batch_tensor(batch, "image", &images));
    check(fl_tensor_data(images, &data, &bytes));
    for (size_t i = 0; i < bytes / sizeof(float); ++i) sum += ((const float*)data)[i];
    samples += rows;
    fl_tensor_free(images);
    fl_batch_free(batch);
  }
  printf("%lld samples, mean level %.3f\n", (long long)samples, sum / samples / (3 * 224 * 224));
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: train_loop PATH\n", stderr);
    return 2;
  }
  fl_dataset* images = open_images(argv[1]);
  const fl_options options = OPTIONS("batch_size", "8", "shuffle", "true");
  fl_loader* loader;
  char* state;

  check(fl_loader_create(images, options, &loader));
  train(loader, 2);
  check(fl_loader_state(loader, &state));
  fl_loader_free(loader);

  printf("resuming from %s\n", state);
  check(fl_loader_create(images, options, &loader));
  check(fl_loader_load_state(loader, state));
  train(loader, INT64_MAX);

  fl_string_free(state);
  fl_loader_free(loader);
  fl_dataset_free(images);
  return 0;
}
