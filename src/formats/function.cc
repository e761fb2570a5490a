#include <feedline/format.h>

#include "core/error.h"
#include "core/schema.h"

namespace feedline::readers {
namespace {

class FunctionReader final : public Reader {
 public:
  FunctionReader(std::int64_t size, std::function<Sample(std::int64_t)> get, const Schema& features,
                 std::string description)
      : size_(size), get_(std::move(get)), description_(std::move(description)) {
    SchemaInference inference(features);
    SchemaInference::probe(size, [&](std::int64_t index) {
      with_context(source(index), [&] { inference.observe(get_(index)); });
    });
    schema_ = inference.result();
  }

  std::int64_t size() const override { return size_; }
  const Schema& schema() const override { return schema_; }
  std::string describe() const override { return description_; }

  void read(std::int64_t index, const Context& /*context*/, Row row) const override {
    with_context([&] { return source(index); }, [&] { write_sample(get_(index), schema_, row); });
  }

 private:
  std::int64_t size_;
  std::function<Sample(std::int64_t)> get_;
  std::string description_;
  Schema schema_;
};

}  // namespace

Dataset function(std::int64_t size, std::function<Sample(std::int64_t)> get, const Schema& features,
                 std::string description) {
  require(size >= 0, "a dataset's size must not be negative, got {}", size);
  return Dataset(
      std::make_shared<FunctionReader>(size, std::move(get), features, std::move(description)));
}

}  // namespace feedline::readers
