#include <feedline/batch.h>

#include "core/error.h"

namespace feedline {

Batch::Batch(Named<Column> columns, Tensor index, Tensor valid)
    : data_(std::make_shared<const Data>(
          Data{std::move(columns), std::move(index), std::move(valid)})) {}

const Tensor& Batch::operator[](std::string_view field) const {
  const auto* stacked = std::get_if<Tensor>(&columns()[field]);
  require(stacked != nullptr, "field '{}' varies in shape, so it is a list: call list(), or pad it",
          field);
  return *stacked;
}

const std::vector<Tensor>& Batch::list(std::string_view field) const {
  const auto* items = std::get_if<std::vector<Tensor>>(&columns()[field]);
  require(items != nullptr, "field '{}' is stacked, not a list", field);
  return *items;
}

}  // namespace feedline
