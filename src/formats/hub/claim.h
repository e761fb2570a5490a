#pragma once

#include <feedline/format.h>

namespace feedline::hub {

/// Claims the folders that follow Hugging Face's conventions in a way that the other formats would
/// misread or refuse.
int claim_repository(const Probe& probe);

}  // namespace feedline::hub
