#pragma once

#include "app/run.hpp"

namespace equipart {

std::string general_help(std::span<const Command> commands);
std::string command_help(const Command& command);
/// docs/keys.md
std::string key_reference(std::span<const Command> commands);

}  // namespace equipart
