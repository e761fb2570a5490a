#include "core/secrets.h"

#include <algorithm>

namespace feedline {

std::string without_secrets(std::string text) {
  const auto first_of = [&](const char* marks, std::size_t from) {
    return std::min(text.find_first_of(marks, from), text.size());
  };
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    const bool has_queries = at < 2 || text.compare(at - 2, 2, "s3") != 0;
    at += 3;
    const std::size_t sign = text.rfind('@', first_of("/? ", at));
    if (sign != std::string::npos && sign >= at) text.replace(at, sign - at, "***");

    const std::size_t query = first_of("?", at) + 1;
    if (!has_queries || query >= std::min(text.find(": ", at), text.size())) continue;
    const std::size_t end = first_of(" ", query);
    text.replace(query, end - query - (text[end - 1] == ':' ? 1 : 0), "***");
  }
  return text;
}

}  // namespace feedline
