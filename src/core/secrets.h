#pragma once

#include <string>

namespace feedline {

/// `text`, with the user, the password and the query of every URL in it replaced by stars.
std::string without_secrets(std::string text);

}  // namespace feedline
