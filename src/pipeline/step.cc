#include <feedline/step.h>

namespace feedline {

Step::~Step() = default;

bool Step::is_random() const { return false; }

bool Step::needs(std::size_t /*input*/, Row /*outputs*/, const Call& /*call*/) const {
  return true;
}

std::string Step::explain() const { return describe(); }

Step::Fusion Step::fusion() const { return {}; }

bool Step::shares_work() const { return false; }

}  // namespace feedline
