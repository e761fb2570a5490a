#include "storage/url.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "core/text.h"

namespace feedline::storage {

std::string_view origin_of(std::string_view url) {
  if (!is_hub(url))
    return url.substr(0, url.find_first_of(is_s3(url) ? "/" : "/?", url.find("://") + 3));
  const auto next_slash = [&](std::size_t after) {
    return after < url.size() ? url.find('/', after + 1) : after;
  };
  std::size_t end = next_slash(next_slash(kHubDatasets.size()));
  // The revisions refs/convert/parquet and refs/pr/1 have slashes of their own.
  if (url.substr(0, end).ends_with("@refs")) end = next_slash(next_slash(end));
  return url.substr(0, end);
}

std::string canonical_origin(std::string_view path) {
  if (!is_http(path)) return std::string(is_url(path) ? origin_of(path) : "");
  const std::string_view scheme = path.substr(0, path.find("://") + 3);
  std::string_view host = path.substr(scheme.size());
  host = host.substr(0, host.find_first_of("/?#"));
  host.remove_prefix(host.find('@') + 1);
  const std::string_view usual_port = scheme == "https://" ? ":443" : ":80";
  if (host.ends_with(usual_port)) host.remove_suffix(usual_port.size());
  return std::string(scheme) + to_lower(host);
}

bool is_header_safe(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 127; });
}

std::string_view without_query(std::string_view path) {
  return is_http(path) ? path.substr(0, path.find('?')) : path;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                          (c >= '0' && c <= '9') || c == '-' || c == '.' || c == '_' || c == '~';
    if (is_plain || kept.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape =
        text[0] == '%' && text.size() >= 3 &&
        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

}  // namespace feedline::storage
