#include "app/keys/keys.hpp"

namespace equipart {

std::vector<Key> run_keys() {
  using enum KeyType;
  // clang-format off
  return {
    {.name = "output.plots", .type = boolean, .help = "Whether to draw PNG pictures.", .fallback = "true"},
    {.name = "output.frames", .type = integer,
     .help = "For evolve: how many pictures of S to draw for an animation, at equal times from 0 to the end.", .fallback = "0"},

    {.name = "checkpoint.every", .type = number, .help = "The wall time between checkpoints.", .fallback = "600", .unit = "s"},
    {.name = "checkpoint.wall_time", .type = number,
     .help = "The run saves and stops in time to end within this, counted from the start of the program.", .fallback = "inf", .unit = "s"},
    {.name = "checkpoint.at_end", .type = boolean,
     .help = "Whether evolve also saves at its end, so that it can be continued to a later time.", .fallback = "true"},

    {.name = "random.seed", .type = integer,
     .help = "From 0 to 2^31 - 1. A seed gives the same result on any number of ranks.", .fallback = "0"},

    {.name = "sweep.seeds", .type = integers,
     .help = "Values of random.seed, each of which makes members. Any other key makes members as sweep.SECTION.KEY, with a list of values."},
    {.name = "sweep.ranks", .type = integer, .help = "The ranks of each member. If absent: the job's, shared among the members that are left, or all with sweep.member."},
    {.name = "sweep.member", .type = integer, .help = "Runs only this member, from 0, as one task of a job array does."},
    {.name = "sweep.stride", .type = integer,
     .help = "With sweep.member: also runs the later members at this interval, for an array with fewer tasks than members."},
  };
  // clang-format on
}

}  // namespace equipart
