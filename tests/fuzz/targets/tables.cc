// CSV and LibSVM.

#include "support.h"

std::vector<feedline::fuzz::Way> feedline::fuzz::ways() {
  return {
      as_dataset(""),
      as_dataset("csv"),
      as_dataset("csv", R"({"label": "y", "decimal": ",", "skip_rows": 1})"),
      as_dataset("csv", R"({"columns": [2, 0], "dtype": "int32", "header": false})"),
      as_dataset("libsvm"),
      as_dataset("libsvm", R"({"sparse": true, "zero_based": false})"),
  };
}
