#pragma once

#include "storage/remote/transfer.h"

namespace feedline::storage {

/// Whether the failure says only that the object is not there.
bool is_missing_object(const Transfer::Failure& failure);

/// The region in which a failed transfer's bucket is said to be, if that is why it failed.
std::string other_region(const Transfer& transfer);

/// Throws the IoError that explains a failed transfer. The server's own message is left out, since
/// it may quote credentials.
[[noreturn]] void throw_failure(const Transfer& transfer);

}  // namespace feedline::storage
