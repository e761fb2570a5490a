#pragma once

#include <cstddef>
#include <cstdint>

namespace feedline::media::kernels {

/// JPEG's inverse DCT of a row of blocks, bit for bit as libjpeg's accurate integer method does it.
///
/// `coefficients` holds `pairs` of blocks, as 8 rows of 8 + 8, and is left as zeros. `steps` is the
/// quantisation table in the same form. `out` gets 8 rows of levels, which are centred on zero.
void inverse_dct(std::int16_t* coefficients, const std::int16_t* steps, std::ptrdiff_t pairs,
                 std::int16_t* out, std::ptrdiff_t out_stride);

}  // namespace feedline::media::kernels
