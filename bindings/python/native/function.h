#pragma once

#include <feedline/function.h>

#include <functional>
#include <memory>
#include <string>

#include "interpreter.h"

namespace feedline::python {

/// Calls Python code: in a worker process on a loader's thread, if the loader has any for it, and
/// otherwise in this process.
class PythonFunction final : public SampleFunction,
                             public std::enable_shared_from_this<PythonFunction> {
 public:
  /// The two callables are as `SampleFunction`'s methods. The first gets and returns a `Sample`.
  PythonFunction(const nb::callable& call, const nb::callable& is_random, std::string description,
                 std::string name)
      : call_(share(call)),
        is_random_(share(is_random)),
        description_(std::move(description)),
        name_(std::move(name)) {}

  Sample call(std::int64_t index, Sample input, Random random) const override;
  bool is_random() const override;
  std::string describe() const override { return description_; }
  std::string name() const override { return name_; }

 private:
  SharedObject call_;
  SharedObject is_random_;
  std::string description_;
  std::string name_;
};

/// For `LoaderOptions::on_thread_start`. `pools` holds pairs of a function and its WorkerPool.
std::function<void()> use_worker_pools(const nb::list& pools);

}  // namespace feedline::python
