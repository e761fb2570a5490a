#pragma once

#include <feedline/export.h>
#include <feedline/feedline.h>

/// The release of these headers. The C++ interface is not stable as a binary, so a plugin loads
/// only into the release that it was built for.
#define FEEDLINE_HEADERS_VERSION "0.1.0"

/// Begins the function that Python's `load_plugin` calls, which registers formats and ops:
///
///     FEEDLINE_PLUGIN { feedline::register_format(...); }
#define FEEDLINE_PLUGIN                                                                    \
  extern "C" FEEDLINE_API const char feedline_plugin_version[] = FEEDLINE_HEADERS_VERSION; \
  extern "C" FEEDLINE_API void feedline_plugin()
