#pragma once

#include <cstdint>
#include <string_view>

#include "containers/array/stored.h"

namespace feedline::media {

inline bool is_npy(std::string_view head) { return head.starts_with("\x93NUMPY"); }

/// Sets the array's type and byte order from a string such as "<f4". Any but a number's is a
/// DataError.
void parse_numpy_type(std::string_view description, StoredArray& array);

/// Parses the header of a .npy file of `size` bytes, in version 1, 2 or 3. Types that are not
/// numbers are a DataError: nothing is ever unpickled.
StoredArray read_npy_header(std::int64_t size, const ReadBytes& read);

/// Throws a DataError if a file of `size` bytes lacks some of the elements.
void require_complete(const StoredArray& array, std::int64_t size);

/// `bytes` must outlive the result.
ReadBytes reading_from(std::string_view bytes);

}  // namespace feedline::media
