#pragma once

#include <feedline/slot.h>

#include "media/image/moves.h"

namespace feedline {

/// The temporary in which image ops collect their moves, for annotations to follow. A plan has it
/// only where some do.
const Schema::Entry& moves_field();

void write_moves(const Moves& moves, Slot& slot);
Moves read_moves(const Slot& slot);

}  // namespace feedline
