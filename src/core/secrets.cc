#include "core/secrets.h"

#include <fmt/core.h>

#include <algorithm>

namespace feedline {

std::string without_secrets(std::string text) {
  const auto first_of = [&](const char* marks, std::size_t from) {
    return std::min(text.find_first_of(marks, from), text.size());
  };
  for (std::size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at)) {
    const std::string scheme = text.substr(at < 2 ? 0 : at - 2, 2);
    const bool has_queries = scheme != "s3" && scheme != "gs" && scheme != "hf";
    at += 3;
    std::size_t sign = text.rfind('@', first_of("/? ", at));
    // A password that was not percent-encoded may hold a slash. Then what looks like a port is
    // none.
    const std::size_t colon = first_of(":/?@[ ", at);
    const std::size_t after_port = text.find_first_not_of("0123456789", colon + 1);
    if (colon < text.size() && text[colon] == ':' && after_port < first_of("/? ", colon))
      sign = text.rfind('@', first_of(" ", at));
    if (sign != std::string::npos && sign >= at) text.replace(at, sign - at, "***");

    const std::size_t query = first_of("?", at) + 1;
    if (!has_queries || query >= std::min(text.find(": ", at), text.size())) continue;
    const std::size_t end = first_of(" ", query);
    text.replace(query, end - query - (text[end - 1] == ':' ? 1 : 0), "***");
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto code = static_cast<unsigned char>(text[at]);
    // UTF-8 has the second range of control characters as 0xC2, and then 0x80 to 0x9F.
    const bool is_wide = code == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    if (is_wide) code = static_cast<unsigned char>(text[++at]);
    if (is_wide || (code < ' ' && code != '\t') || code == 0x7F) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += text[at];
    }
  }
  return shown;
}

}  // namespace feedline
