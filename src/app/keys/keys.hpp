#pragma once

#include "app/schema.hpp"

// The declarations of the deck's keys, a few sections in each.

namespace equipart {

std::vector<Key> problem_keys();
std::vector<Key> map_keys();
std::vector<Key> evolve_keys();
std::vector<Key> forest_keys();
std::vector<Key> network_keys();
std::vector<Key> place_keys();
std::vector<Key> fit_keys();
std::vector<Key> estimate_keys();
std::vector<Key> bayes_keys();
std::vector<Key> assessment_keys();
std::vector<Key> run_keys();

}  // namespace equipart
