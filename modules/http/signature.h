#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "storage/remote/http.h"

namespace feedline::storage::http {

/// The request's headers, with those of AWS's Signature Version 4. Its path is encoded, and its
/// query sorted too. libcurl could sign it, but some versions do so wrongly where a query has
/// "%2B".
std::vector<std::string> signed_headers(const Request& request, std::time_t now);

}  // namespace feedline::storage::http
