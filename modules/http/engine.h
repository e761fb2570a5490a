#pragma once

#include "storage/remote/http.h"

namespace feedline::storage::http {

std::unique_ptr<Engine> make_engine(int connections);

}  // namespace feedline::storage::http
