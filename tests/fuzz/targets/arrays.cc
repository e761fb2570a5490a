// .npy, IDX and .holo.

#include <feedline/array.h>

#include "support.h"

std::vector<feedline::fuzz::Way> feedline::fuzz::ways() {
  return {
      as_dataset("numpy"),
      as_dataset("numpy", R"({"rows": true})"),
      as_dataset("numpy", R"({"roi_start": [-1, 1], "roi_shape": [3, 2], "roi_axes": [0, -1],
                              "out_of_bounds_policy": "pad"})"),
      through({array::decode_npy()}),
      as_dataset("idx"),
      as_dataset("holo"),
      as_dataset("holo", R"({"raw": true, "start_frame": 1})"),
  };
}
