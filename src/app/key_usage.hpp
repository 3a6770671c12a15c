#pragma once

#include "app/run.hpp"

namespace equipart {

/// Throws InputError if the command line gives or sweeps a key that this command, with the deck's other
/// values, does not read. A deck file may hold such keys, since one deck serves several commands.
void reject_unread_keys(const Command& command, const Deck& deck);

}  // namespace equipart
