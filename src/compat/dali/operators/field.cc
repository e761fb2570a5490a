#include "compat/dali/operators/families.h"

// Bring a format's fields into the types and shapes of DALI's readers.
namespace feedline::compat::dali {
namespace {

Kernel bind_label(const Site& site) {
  const Type& input = site.input();
  const bool may_be_absent = site.has("absent");
  const Type output{input.dtype == DType::int64 ? DType::int32 : input.dtype,
                    input.shape.rank() > 0 ? input.shape : Shape{may_be_absent ? kVariable : 1}};
  return {{output}, [=](const Call& call) {
            const Tensor label = call.input();
            if (may_be_absent && label.item<std::int64_t>() == call.integer("absent"))
              return call.give(Tensor::empty(output.dtype, {0}));
            call.give((label.shape().rank() > 0 ? label : label.reshaped({1})).to(output.dtype));
          }};
}

Kernel bind_text_bytes(const Site& /*site*/) {
  return {
      {{DType::uint8, {kVariable}}}, [](const Call& call) {
        const Tensor text = call.input();
        call.give(Tensor::copy_of(DType::uint8, {std::ssize(text.string())}, text.string().data()));
      }};
}

}  // namespace

Operators field_operators() {
  return {
      {"_label", "A vector, of int32 in place of int64.", bind_label, {integer("absent")}},
      {"_text_bytes", "A string's UTF-8.", bind_text_bytes},
  };
}

}  // namespace feedline::compat::dali
